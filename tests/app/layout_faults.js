// Return what a viewer would find off the screen, cut off, overlapping, too small or empty.
// `scrolling` selects the parts that may scroll.
scrolling => {
  const faults = [];
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const name = part => `${part.className || part.tagName} "${part.textContent.trim().slice(0, 40)}"`;
  const box = part => part.getBoundingClientRect();
  const across = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1;
  const within = (a, b) => across(a, b) && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  const overlap = (a, b) =>
    a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
  const screen = {left: 0, top: 0, right: innerWidth, bottom: innerHeight};

  const parts = all('.ng, .ng *:not(svg, svg *, option, optgroup, [aria-hidden])');
  for (const part of parts.filter(part => part.checkVisibility())) {
    const style = getComputedStyle(part), frame = part.parentElement.closest(`.card, ${scrolling}`);
    const fits = frame?.matches(scrolling) ? across : within;
    if (!fits(box(part), frame ? box(frame) : screen)) faults.push(`outside: ${name(part)}`);
    const more = part.scrollWidth > part.clientWidth + 1 || part.scrollHeight > part.clientHeight + 1;
    if (style.overflow !== 'visible' && more && !part.matches(`select, input, ${scrolling}`)) {
      faults.push(`cut off: ${name(part)}`);
    }
    if (parseFloat(style.fontSize) < 12) faults.push(`small: ${name(part)}`);
  }
  for (const chart of all('.chart')) {
    const labels = all('h2, .legend li, .x-ticks span, .y-ticks span, .x-label, .y-label', chart);
    labels.forEach((one, index) => labels.slice(index + 1).forEach(other => {
      if (overlap(box(one), box(other))) faults.push(`overlap: ${name(one)} and ${name(other)}`);
    }));
    for (const tick of all('.x-ticks span', chart)) {
      if (overlap(box(tick), box(chart.querySelector('.plot')))) faults.push(`on the plot: ${name(tick)}`);
    }
    const drawn = all('circle:not([r="0em"]), path', chart).length;
    if (!drawn || box(chart.querySelector('.plot')).height < 50) faults.push(`empty: ${name(chart)}`);
  }
  for (const note of all('[data-note]')) {
    if (!note.checkVisibility()) faults.push(`hidden: ${name(note)}`);
  }
  for (const control of all('.control')) {
    if (!control.querySelector('p').textContent) faults.push(`no help: ${name(control)}`);
  }
  return faults;
}
