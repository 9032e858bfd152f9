"""Run, study and plan: a scenario in, a result out that can draw and save itself."""
