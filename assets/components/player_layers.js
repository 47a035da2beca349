// The layers of plots/scene.py, drawn part of the way (`t`, 0 to 1) from one frame to the next.
// `view` maps data to pixels, and `look` holds the theme's colors and the size of one unit.

const mix = (a, b, t) => a + (b - a) * t;
const blend = (a, b, t) => a.map((value, i) => mix(value, b[i], t));
const sameLayer = (a, b) => a.kind === b.kind && (b.key ? a.key === b.key : a.outline === b.outline);

function colorOf(color, item, look) {
  if (typeof color === "string") return look[color];
  const cluster = typeof color === "number" ? color : color[item];
  return cluster >= 0 ? look.clusters[cluster % look.clusters.length] : look.gray;
}

// Each place in `now`, on its way from its twin in `before` if it has one.
function glide(before, now, t) {
  const at = (i) => (before && i < before.length ? mix(before[i], now[i], t) : now[i]);
  return Array.from({ length: now.length / 2 }, (_, i) => [at(2 * i), at(2 * i + 1)]);
}

function drawLayers(pen, view, look, before, now, t, under) {
  for (const layer of before) {
    if (t < 1 && layer.under === under && !now.some((other) => sameLayer(layer, other))) {
      drawLayer(pen, view, look, layer, layer, 1, 1 - t);
    }
  }
  for (const layer of now.filter((layer) => layer.under === under)) {
    const twin = before.find((other) => sameLayer(other, layer));
    drawLayer(pen, view, look, twin ?? layer, layer, t, twin ? 1 : t);
  }
}

function drawLayer(pen, view, look, before, now, t, presence) {
  const alpha = presence * mix(before.opacity, now.opacity, t);
  const color = (item) => {
    const isNew = typeof before.color === "object" && item >= before.color.length;
    return blend(colorOf((isNew ? now : before).color, item, look), colorOf(now.color, item, look), t);
  };
  const width = now.width * look.unit;
  const dash = now.dashed ? [5 * look.unit, 3 * look.unit + width] : [];
  const inside = alpha * mix(before.fill, now.fill, t);
  // Calls `shape` with the style of the inside, then of the outline.
  const paint = (item, shape) => {
    if (inside > 0) shape({ fill: color(item), alpha: inside });
    if (width > 0) shape({ stroke: color(item), width, dash, alpha });
  };
  const upto = (all) => Math.min(all, mix(Math.min(before.upto ?? all, all), Math.min(now.upto ?? all, all), t));
  if (alpha > 0) SHAPES[now.kind]({ pen, view, look, before, now, t, alpha, color, paint, upto });
}

const SHAPES = {
  Markers({ pen, view, look, before, now, t, alpha, color }) {
    const size = mix(before.size, now.size, t) * look.unit;
    const places = glide(before.xy, now.xy, t);
    const leaving = t < 1 ? glide(null, before.xy, 1).slice(places.length) : [];
    leaving.forEach((place, i) => {
      const fill = colorOf(before.color, places.length + i, look);
      pen.circle(...view.place(place), size * (1 - t), { fill, alpha });
    });
    places.forEach((place, i) => {
      const [x, y] = view.place(place);
      const radius = size * (2 * i < before.xy.length ? 1 : t);
      const own = color(i);
      const words = now.text[i];
      if (now.shape === "ring") {
        pen.circle(x, y, radius, { stroke: own, width: now.width * look.unit, alpha });
      } else if (now.shape === "cross") {
        for (const [stroke, width] of [[look.paper, now.width + 3], [own, now.width]]) {
          for (const slant of [radius, -radius]) {
            const ends = [[x - radius, y - slant], [x + radius, y + slant]];
            pen.line(ends, { stroke, width: width * look.unit, alpha });
          }
        }
      } else {
        pen.circle(x, y, radius * 1.25 + 0.4 * look.unit, { fill: look.paper, alpha });
        const rim = now.shape === "center" ? { stroke: look.ink, width: 1.6 * look.unit } : {};
        pen.circle(x, y, radius, { fill: own, alpha, ...rim });
      }
      if (words && now.shape === "center") {
        const fill = isDark(own) ? [255, 255, 255] : [20, 22, 28];
        pen.text(words, x, y, { fill, size: radius * (words.length > 1 ? 1.05 : 1.25), weight: 700, alpha });
      } else if (words) {
        const text = { fill: look.ink, size: 13 * look.unit, weight: 600, alpha };
        pen.text(words, x, y - radius - 10 * look.unit, { ...text, halo: look.paper });
      }
    });
  },

  Paths({ pen, view, look, before, now, t, alpha, color, paint, upto }) {
    const alike = before.lines.xy.length === now.lines.xy.length;
    const all = glide(alike ? before.lines.xy : null, now.lines.xy, t).map(view.place);
    now.lines.ends.forEach((end, i) => {
      const whole = all.slice(i ? now.lines.ends[i - 1] : 0, end);
      const reach = upto(whole.length);
      const line = whole.slice(0, Math.floor(reach));
      if (!line.length) return;
      const radius = (0.8 + now.width * 0.8) * look.unit;
      if (now.dots) for (const place of line) pen.circle(...place, radius, { fill: color(i), alpha });
      if (reach % 1) line.push(blend(line.at(-1), whole[line.length], reach % 1));
      paint(i, (style) => pen.line(line, style, now.closed));
    });
  },

  Segments({ pen, view, before, now, t, paint, upto }) {
    const starts = glide(before.start, now.start, t);
    const ends = glide(before.end, now.end, t);
    const reach = upto(starts.length);
    for (let i = 0; i < reach; i++) {
      const line = [starts[i], blend(starts[i], ends[i], Math.min(1, reach - i))].map(view.place);
      paint(i, (style) => pen.line(line, style));
    }
  },

  Circles({ pen, view, before, now, t, paint }) {
    const radius = mix(before.radius, now.radius, t) * view.scale;
    glide(before.xy, now.xy, t).forEach((place, i) => {
      paint(i, (style) => pen.circle(...view.place(place), radius, style));
    });
  },

  Cells({ pen, view, look, before, now, t, alpha, color }) {
    const centers = glide(before.xy, now.xy, t).map(view.place);
    const cells = centers.map((center) => centers.reduce((cell, other) => nearerPart(cell, center, other), corners(view)));
    cells.forEach((cell, i) => pen.line(cell, { fill: color(i), alpha: alpha * now.fill }, true));
    const border = { stroke: look.ink, width: now.width * look.unit, alpha: 0.16 * alpha };
    if (now.width) for (const cell of cells) pen.line(cell, border, true);
  },
};

const isDark = ([r, g, b]) => 0.299 * r + 0.587 * g + 0.114 * b < 145;

function corners({ left, top, width, height }, beyond = 4) {
  const [x0, y0, x1, y1] = [left - beyond, top - beyond, left + width + beyond, top + height + beyond];
  return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
}

// The part of a convex polygon that is at least as near to `own` as to `other`.
function nearerPart(polygon, own, other) {
  const middle = blend(own, other, 0.5);
  const side = ([x, y]) => (x - middle[0]) * (other[0] - own[0]) + (y - middle[1]) * (other[1] - own[1]);
  return polygon.flatMap((a, i) => {
    const b = polygon[(i + 1) % polygon.length];
    const crossing = side(a) * side(b) < 0 ? [blend(a, b, side(a) / (side(a) - side(b)))] : [];
    return side(a) <= 0 ? [a, ...crossing] : crossing;
  });
}

// Every coordinate array in a layer, for fitting a chart's axes.
const coordinates = (layer) => [layer.xy, layer.start, layer.end, layer.lines?.xy].filter(Boolean);
