// Draws the figures one after another, so that the page answers meanwhile, and saves a figure or a table on a click.
document.addEventListener("click", event => {
  const {format, table} = event.target.dataset;
  if (format) {
    const plot = event.target.closest("figure").querySelector(".plot");
    const filename = `figure-${[...document.querySelectorAll(".plot")].indexOf(plot) + 1}${DATA.suffix}`;
    Plotly.downloadImage(plot, {format, filename, scale: format === "png" ? 3 : 1});
  } else if (table) {
    event.preventDefault();
    const href = URL.createObjectURL(new Blob([DATA.tables[table]], {type: "text/tab-separated-values"}));
    Object.assign(document.createElement("a"), {href, download: `${table}${DATA.suffix}.tsv`}).click();
  }
});

document.fonts.load('1em "Source Sans"').finally(async () => {
  const config = {displayModeBar: false, showSendToCloud: false, responsive: true, scrollZoom: false};
  for (const [index, plot] of document.querySelectorAll(".plot").entries()) {
    const {data, layout} = DATA.figures[index];
    await Plotly.newPlot(plot, data, {...layout, dragmode: false}, config);
    await new Promise(resolve => setTimeout(resolve));
  }
  document.body.dataset.ready = true;
});
