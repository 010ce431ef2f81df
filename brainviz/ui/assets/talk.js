// Every slide is drawn ahead of time, so a key only changes which one is visible.
(() => {
  const stage = document.querySelector("main"), byId = id => document.getElementById(id);
  const slides = [...stage.querySelectorAll("section")].map((element, index) => ({
    ...DATA[index], element, plot: element.querySelector(".plot"), buttons: [...element.querySelectorAll("button")],
  }));
  const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const CONFIG = {displayModeBar: false, showSendToCloud: false, scrollZoom: "gl3d", plotGlPixelRatio: 2};
  const SECONDS = {once: 1.3, loop: 2.2, cut: 1.8, turn: 9}, TURN_SECONDS = 26, GLIDE_MS = 900, SLOW_MS = 120;
  let current, playing = false, slowFrames = 0, timer, idleTimer;

  function draw(slide, frame, glide = false) {
    if (slide.frame === frame) return;
    slide.frame = frame;
    slide.buttons.forEach((button, index) => button.setAttribute("aria-current", index === frame));
    const {data, layout} = structuredClone(slide.figures[frame]);
    if (layout.scene && slide.plot.layout) layout.scene.camera = slide.plot.layout.scene.camera;
    if (glide && !still && ["once", "loop"].includes(slide.motion)) {
      layout.transition = {duration: GLIDE_MS, easing: "cubic-in-out", ordering: "traces first"};
    }
    Object.assign(layout, {width: slide.plot.offsetWidth, height: slide.plot.offsetHeight});
    return Plotly.react(slide.plot, data, layout, {...CONFIG, staticPlot: slide.motion !== "turn"});
  }

  function play(on) {
    clearTimeout(timer);
    playing = on;
    const slide = slides[current], next = (slide.frame + 1) % slide.figures.length;
    if (!on || next === slide.frame) return;
    if (slide.motion === "once" && !next) return void (playing = false);
    timer = setTimeout(() => { draw(slide, next, true); play(true); }, 1000 * SECONDS[slide.motion]);
  }

  // Without a graphics card, turning would hold up the keys, so it stops after a few slow frames.
  function turn(before) {
    requestAnimationFrame(now => {
      const {motion, plot} = slides[current];
      if (playing && motion === "turn" && plot.layout && slowFrames < 4) {
        slowFrames = now - before > SLOW_MS ? slowFrames + 1 : Math.max(slowFrames - 0.25, 0);
        const {x, y, z} = plot.layout.scene.camera.eye;
        const angle = Math.atan2(y, x) + 2 * Math.PI * Math.min(now - before, SLOW_MS) / (1000 * TURN_SECONDS);
        const radius = Math.hypot(x, y);
        Plotly.relayout(plot, "scene.camera.eye", {x: radius * Math.cos(angle), y: radius * Math.sin(angle), z});
      }
      turn(now);
    });
  }

  const opening = slide => still && slide.motion === "once" ? slide.figures.length - 1 : 0;

  function show(index) {
    index = Math.max(0, Math.min(index, slides.length - 1));
    if (index === current) return;
    const left = slides[current];
    current = index;
    slowFrames = 0;
    slides.forEach((slide, at) => slide.element.classList.toggle("current", at === index));
    byId("count").textContent = `${index + 1} / ${slides.length}`;
    byId("progress").style.width = `${100 * (index + 1) / slides.length}%`;
    byId("back").disabled = index === 0;
    byId("next").disabled = index === slides.length - 1;
    sessionStorage.setItem("brainviz-slide", slides[index].name);
    draw(slides[index], opening(slides[index]));
    if (left) setTimeout(() => left === slides[current] || draw(left, opening(left)), GLIDE_MS);
    play(!still);
  }

  function pause() {
    const slide = slides[current];
    if (!playing && slide.motion === "once") draw(slide, 0, true);
    play(!playing);
  }

  const fullScreen = () => document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
  const theme = document.documentElement.dataset, dashboard = frameElement?.ownerDocument.documentElement;
  const follow = () => theme.theme = dashboard?.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  const next = () => show(current + 1), back = () => show(current - 1);
  const KEYS = {
    ArrowRight: next, ArrowDown: next, PageDown: next, " ": next, ArrowLeft: back, ArrowUp: back, PageUp: back,
    Home: () => show(0), End: () => show(Infinity), f: fullScreen, p: pause,
    d: () => theme.theme = theme.theme === "dark" ? "light" : "dark",
  };

  function onKey(event) {
    const action = /^[1-9]$/.test(event.key) ? () => show(event.key - 1) : KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
    // A run's picker keeps the focus once it has closed, and would take the keys for a search.
    const busy = "input:not([aria-expanded=false]), textarea, select, [role=listbox], [role=dialog], [role=radiogroup]" + (event.key === " " ? ", button" : "");
    if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target.closest?.(busy)) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  function fit() {
    stage.style.transform = `scale(${Math.min(innerWidth / stage.offsetWidth, innerHeight / stage.offsetHeight)})`;
  }

  function wake() {
    document.body.classList.remove("idle");
    clearTimeout(idleTimer);
    idleTimer = setTimeout(() => document.body.classList.toggle("idle", !!document.fullscreenElement), 2000);
  }

  // On the dashboard the slides lie in a frame, and the keys must work without a click on it first.
  for (const place of new Set([document, frameElement?.ownerDocument ?? document])) {
    place.addEventListener("keydown", onKey, true);
    addEventListener("pagehide", () => place.removeEventListener("keydown", onKey, true));
  }
  addEventListener("resize", fit);
  addEventListener("pointermove", wake);
  addEventListener("fullscreenchange", wake);
  const click = action => event => { action(); if (event.detail) event.currentTarget.blur(); };
  Object.entries({next, back, full: fullScreen}).forEach(([id, action]) => byId(id).onclick = click(action));
  for (const slide of slides) {
    slide.buttons.forEach((button, frame) => button.onclick = click(() => { play(false); draw(slide, frame, true); }));
    if (slide.motion === "turn") slide.plot.addEventListener("pointerdown", () => play(false));
  }
  if (dashboard) new MutationObserver(follow).observe(dashboard, {attributeFilter: ["data-theme"]});
  follow();
  fit();

  document.fonts.load('1em "Source Sans"').finally(async () => {
    for (const text of stage.querySelectorAll("h2, .remark")) {
      for (let size = parseFloat(getComputedStyle(text).fontSize); text.scrollHeight > text.clientHeight && size > 12; ) {
        text.style.fontSize = `${--size}px`;
      }
    }
    show(Math.max(0, slides.findIndex(slide => slide.name === sessionStorage.getItem("brainviz-slide"))));
    turn(performance.now());
    for (const slide of slides.toSorted((a, b) => (a.motion === "turn") - (b.motion === "turn"))) {
      await new Promise(resolve => setTimeout(resolve, 40));
      if (slide.frame === undefined) await draw(slide, opening(slide));
    }
    stage.dataset.ready = true;
  });
})();
