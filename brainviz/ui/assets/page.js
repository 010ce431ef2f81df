// What Streamlit leaves to the browser: following the theme, saving figures, explaining terms and copying the link.
// Streamlit drops a script that has a less-than sign before a letter or a slash, so this has none.
(terms => {
  if (window.brainviz) return;
  window.brainviz = true;
  const root = document.documentElement, app = document.querySelector(".stApp");

  const followTheme = () => { root.style.colorScheme = root.dataset.theme = getComputedStyle(app).colorScheme; };
  new MutationObserver(followTheme).observe(app, {attributeFilter: ["class"]});
  followTheme();

  // On an upright tablet the figures need the whole width, so the navigation folds away after each use.
  const foldAway = () => {
    if (innerWidth >= 1000) return;
    document.querySelector("[data-testid=stSidebar][data-collapsed=false] [data-testid=stSidebarCollapseButton] button")?.click();
  };
  document.addEventListener("click", ({target}) => target.closest("[data-testid=stSidebarNavLink]") && setTimeout(foldAway));
  matchMedia("(max-width: 999px)").addEventListener("change", foldAway);
  foldAway();

  // A changed setting rewrites the address. Were it pushed, Back would never get past it.
  const push = history.pushState.bind(history);
  history.pushState = (state, title, address) =>
    new URL(address, location).pathname === location.pathname
      ? history.replaceState(state, title, address) : push(state, title, address);

  // Streamlit draws each figure unseen, then measures its box and draws it again. The first drawing is left blank,
  // with the figure put back for Streamlit to read. Streamlit loads Plotly with the first figure.
  const drawOnce = plotly => {
    const react = plotly.react;
    plotly.react = async (plot, figure) => {
      // Plotly would give WebGL four pixels for each one, whatever the screen. style.css enlarges figures on a large one.
      figure = {...figure, config: {...figure.config, plotGlPixelRatio: Math.min(2, devicePixelRatio * (innerWidth >= 1700 ? 2 : 1))}};
      if (figure.layout.width || !plot.closest(".stPlotlyChart")) return react(plot, figure);
      await react(plot, {...figure, data: [], layout: {xaxis: {visible: false}, yaxis: {visible: false}}});
      return Object.assign(plot, {data: figure.data, layout: figure.layout});
    };
    Object.defineProperty(window, "Plotly", {value: plotly, writable: true, configurable: true});
  };
  if (window.Plotly) drawOnce(Plotly);
  else Object.defineProperty(window, "Plotly", {set: drawOnce, configurable: true});

  // The page's font is not in the file, so the figure is laid out afresh in one that every machine has, and is wider.
  const save = ({format, name}, plot) => {
    const layout = JSON.parse(JSON.stringify(plot.layout));
    layout.font = {...layout.font, family: "Arial, Helvetica, sans-serif"};
    layout.legend = {...layout.legend, visible: true};
    layout.updatemenus = layout.sliders = [];
    const width = Math.round(Math.max(1.15 * plot.clientWidth, 640)), height = Math.round(1.1 * plot.clientHeight);
    Plotly.downloadImage({data: plot.data, layout}, {format, filename: name, width, height, scale: format === "png" ? 3 : 1});
  };
  document.addEventListener("click", async ({target}) => {
    const saver = target.closest(".bv-save button"), copier = target.closest(".bv-copy");
    if (saver) save(saver.dataset, saver.closest("[class*=st-key-chart-]").querySelector(".js-plotly-plot"));
    if (copier) {
      await navigator.clipboard.writeText(location.href);
      explain(copier, "Link copied");
    }
  });

  const tip = Object.assign(document.createElement("div"), {className: "bv-tip", role: "tooltip", hidden: true});
  document.body.append(tip);
  const explain = (element, text) => {
    tip.hidden = !element;
    if (!element) return;
    tip.textContent = text;
    const {left, top, bottom} = element.getBoundingClientRect(), {offsetWidth, offsetHeight} = tip;
    tip.style.left = `${Math.max(8, Math.min(left, innerWidth - offsetWidth - 8))}px`;
    tip.style.top = `${bottom + offsetHeight + 14 > innerHeight ? top - offsetHeight - 6 : bottom + 6}px`;
  };
  for (const event of ["pointerover", "focusin", "scroll"]) {
    document.addEventListener(event, ({target}) => {
      const term = event === "scroll" ? null : target.closest("[data-meaning]");
      explain(term, term?.dataset.meaning);
    }, true);
  }

  const patterns = Object.entries(terms).map(([pattern, meaning]) => [new RegExp(`\\b(${pattern})\\b`), meaning]);
  const markTerms = () => {
    for (const words of document.querySelectorAll(":is(.bv-text, .bv-note, .bv-caution, .bv-facts dt, .bv-facts dd):not([data-read])")) {
      words.dataset.read = "";
      for (const [pattern, meaning] of patterns) {
        const text = [...words.childNodes].find(node => node.nodeType === Node.TEXT_NODE && pattern.test(node.data));
        if (!text) continue;
        const match = pattern.exec(text.data), range = new Range(), term = document.createElement("abbr");
        range.setStart(text, match.index);
        range.setEnd(text, match.index + match[0].length);
        term.dataset.meaning = meaning;
        term.tabIndex = 0;
        range.surroundContents(term);
      }
    }
  };
  let waiting;
  new MutationObserver(() => {
    waiting ??= setTimeout(() => { waiting = null; markTerms(); }, 150);
  }).observe(document.body, {childList: true, subtree: true});
  markTerms();
})
