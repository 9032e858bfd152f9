"""The 944 voters of a real survey blur where they stand from left to right.

For your own table, use ng.Scenario.from_frame(frame, formula="answer ~ age + income").
"""

import noisegame as ng

scenario = ng.Scenario.load("anes96")
result = ng.run(scenario)

print(f"Outcome: {result.summary['outcome']}, after {result.summary['rounds']} rounds.")
print(f"People keep {result.summary['mean_kept']:.0%} of their precision on average.\n")
print(result.coefficients.to_string(float_format="{:.4g}".format))
print(f"\nThe report is {result.save('results/real_survey') / 'report.html'}")
