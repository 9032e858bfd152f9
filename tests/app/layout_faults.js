// Return what a viewer would find off the screen, cut off, overlapping or empty.
() => {
  const faults = [];
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const name = part => `${part.className || part.tagName} "${part.textContent.trim().slice(0, 40)}"`;
  const box = part => part.getBoundingClientRect();
  const within = (a, b) =>
    a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  const overlap = (a, b) =>
    a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
  const screen = {left: 0, top: 0, right: innerWidth, bottom: innerHeight};

  for (const part of all('.ng, .ng *:not(svg, svg *, option, select, input, [aria-hidden])').filter(part => part.checkVisibility())) {
    const card = part.parentElement.closest('.card');
    if (!within(box(part), card ? box(card) : screen)) faults.push(`outside: ${name(part)}`);
    const hides = getComputedStyle(part).overflow !== 'visible';
    const more = part.scrollWidth > part.clientWidth + 1 || part.scrollHeight > part.clientHeight + 1;
    if (hides && more) faults.push(`cut off: ${name(part)}`);
  }
  for (const chart of all('.chart')) {
    const labels = all('h2, .legend li, .x-ticks span, .y-ticks span, .x-label, .y-label', chart);
    labels.forEach((one, index) => labels.slice(index + 1).forEach(other => {
      if (overlap(box(one), box(other))) faults.push(`overlap: ${name(one)} and ${name(other)}`);
    }));
    const drawn = all('circle:not([r="0em"]), path', chart).length;
    if (!drawn || box(chart.querySelector('.plot')).height < 50) faults.push(`empty: ${name(chart)}`);
  }
  for (const control of all('.control')) {
    if (!control.querySelector('p').textContent) faults.push(`no help: ${name(control)}`);
  }
  return faults;
}
