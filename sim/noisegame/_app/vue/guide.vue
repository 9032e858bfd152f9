<template>
  <section class="guide" v-if="page === 'market'">
    <ol>
      <li>A seller sets one price, from what buyers <b>report</b> that the good is worth to them.</li>
      <li>If the best price always won, a buyer could lower it by lying.</li>
      <li>
        So the seller draws the price, favouring those that earn more. The lower <b>ε</b>, the less
        any one report counts, and the less a lie can gain.
      </li>
      <li>
        In a <b>coalition</b>, some buyers agree on their lies. One of them may gain more than a lone
        liar could.
      </li>
    </ol>
  </section>
  <section class="guide" v-else>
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
    <p v-if="!groups">Press Play, and watch.</p>
    <dl v-else>
      <dt>Standard error</dt>
      <dd>How far the fitted coefficient typically lies from the true one.</dd>
      <dt>Social optimum</dt>
      <dd>The precisions that people would agree on if they could: those with the least cost to all.</dd>
      <dt>Price of stability</dt>
      <dd>The cost to all at equilibrium, divided by that at the social optimum. At 1, nothing is lost.</dd>
      <dt>Honest price</dt>
      <dd>What the median person must be paid to add no noise. It is 20, unless the scenario says otherwise.</dd>
      <dt>Public data</dt>
      <dd>An estimate that the analyst has before anyone answers, as precise as so many honest answers.</dd>
      <dt>Undecided</dt>
      <dd>People were still moving at the limit of rounds, as some behaviours always do. Play goes on from there.</dd>
      <dt>Potential</dt>
      <dd>One number that falls whenever someone gains by a move. It is least at the equilibrium.</dd>
      <dt>Privacy ε</dt>
      <dd>A report multiplies the odds of any guess at its answer by at most e<sup>ε</sup>. Lower is more private.</dd>
      <template v-for="control in groups.flatMap(([group, controls]) => controls)">
        <template v-for="[term, meaning] in control.terms">
          <dt>{{ control.label }}: {{ term }}</dt>
          <dd>{{ meaning }}</dd>
        </template>
      </template>
    </dl>
  </section>
</template>

<script>
module.exports = {props: ['page', 'groups']};
</script>
