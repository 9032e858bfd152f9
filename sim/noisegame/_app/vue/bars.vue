<template>
  <figure class="bars" :data-chart="chart.name">
    <figcaption>
      <h2>{{ chart.title }}</h2>
      <ul class="legend">
        <li v-for="([label, colour], index) in chart.series">
          <i class="swatch" :class="{striped: index}" :style="{color: colour}"></i>{{ label }}
        </li>
      </ul>
    </figcaption>
    <div class="pair" v-for="row in chart.rows" :data-row="row.label">
      <span>{{ row.label }}</span>
      <div v-for="([length, text], index) in row.bars">
        <i :class="{striped: index}"
           :style="{color: chart.series[index][1], width: 0.7 * length + '%'}"></i><b>{{ text }}</b>
      </div>
    </div>
    <p>{{ chart.note }}</p>
  </figure>
</template>

<script>
module.exports = {props: ['chart']};
</script>
