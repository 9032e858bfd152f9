<template>
  <section class="guide" v-if="page === 'market'">
    <h2>How the market works</h2>
    <ol>
      <li>A seller sets one price, from what buyers <b>report</b> that the good is worth to them.</li>
      <li>If the best price always won, a buyer could lower it by lying.</li>
      <li>
        So the seller draws the price, favouring those that earn more. The lower <b>ε</b>, the less
        any one report counts.
      </li>
    </ol>
  </section>
  <section class="guide card" v-else>
    <h2>How the game works</h2>
    <button aria-label="Close the guide" @click="$emit('close')">×</button>
    <ol>
      <li>An analyst asks people a sensitive question, and fits a line to what they report.</li>
      <li>
        Each person blurs their <b class="honest">true answer</b> into a noisy
        <b class="strategic">report</b>. The less <b>precision</b> they keep, the more private they are.
      </li>
      <li>
        Everyone gains from a good fit, but each pays for their own precision. So each leans on the
        others: they <b>free-ride</b>.
      </li>
      <li>
        In every round, each picks the precision that suits them best. At <b>equilibrium</b>, nobody
        wants to change.
      </li>
    </ol>
    <p>All start honest. Press Play, and watch.</p>
  </section>
</template>

<script>
module.exports = {props: ['page']};
</script>
