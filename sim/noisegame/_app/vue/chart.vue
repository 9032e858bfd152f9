<template>
  <figure class="chart" :class="{dense}" :data-chart="chart.name">
    <figcaption>
      <h2>{{ chart.title }} <small v-if="chart.note">{{ chart.note }}</small></h2>
      <ul class="legend">
        <li v-for="mark in chart.marks.filter(mark => mark.label)">
          <i :class="[mark.kind, {dashed: mark.dashed, hollow: mark.hollow}]"
             :style="{color: mark.colour}"></i>{{ mark.label }}
        </li>
      </ul>
    </figcaption>
    <div class="y-label" v-if="chart.y.label" :title="chart.y.label">{{ chart.y.label }}</div>
    <div class="y-ticks" v-if="chart.y.ticks.length">
      <b aria-hidden="true" v-for="[at, text] in chart.y.ticks">{{ text }}</b>
      <span v-for="[at, text] in chart.y.ticks" :class="{lowest: at < 4}"
            :style="{bottom: at + '%'}">{{ text }}</span>
    </div>
    <div class="plot">
      <svg role="img" :aria-label="chart.title">
        <line class="grid" v-for="[at] in chart.y.ticks"
              x1="0" x2="100%" :y1="100 - at + '%'" :y2="100 - at + '%'"/>
        <line class="grid" v-for="[at] in chart.x.ticks"
              y1="0" y2="100%" :x1="at + '%'" :x2="at + '%'"/>
        <g v-for="(mark, index) in chart.marks" :key="[index, mark.kind, mark.label].join()"
           :data-mark="mark.label" :style="style(mark)"
           :class="[mark.kind, {dashed: mark.dashed, hollow: mark.hollow}]">
          <circle v-for="[x, y, radius, beyond] in mark.points" :class="beyond ? 'beyond' : null"
                  :cx="x + '%'" :cy="y + '%'" :r="radius + 'em'"/>
          <svg v-if="mark.path" viewBox="0 0 100 100" preserveAspectRatio="none">
            <path :d="mark.path"/>
          </svg>
        </g>
      </svg>
    </div>
    <div class="x-ticks" v-if="chart.x.ticks.some(([at, text]) => text)">
      <span v-for="[at, text] in chart.x.ticks" :style="{left: at + '%'}">{{ text }}</span>
    </div>
    <div class="x-label" v-if="chart.x.label" :title="chart.x.label">{{ chart.x.label }}</div>
  </figure>
</template>

<script>
module.exports = {
  props: ['chart'],
  computed: {
    // Too many points to move smoothly: they jump instead.
    dense() { return this.chart.marks.some(mark => mark.points && mark.points.length > 300); },
  },
  methods: {
    style: mark => ({
      color: mark.colour,
      strokeWidth: `${mark.width || 0.13}em`,
      strokeOpacity: mark.opacity || 1,
      fillOpacity: mark.opacity || 1,
    }),
  },
};
</script>
