"""A survey as the arguments of a Mesa model."""

from typing import Any

from noisegame._common import InputError, Seed, check_memory, seed_from
from noisegame._simulation import Fieldwork, build_network
from noisegame._survey.sampling import Sample
from noisegame._survey.survey import Survey

MOST_AGENTS = 10_000  # with more best responders, even a user's model starts on arrays
_FEW_TURNS = 50_000  # agents take these in a second, and a set of behaviours compiles in several
_BYTES_PER_RECORD = 100  # for one person in one round, at the peak of saving


def simulation_arguments(
    survey: Survey,
    contributor: Any = None,
    analyst: Any = None,
    rng: Seed = None,
    sample: Sample | None = None,
    *,
    for_a_job: bool = False,
    repeated: bool = False,
) -> dict[str, Any]:
    """Return the keywords of `Simulation`. By default the seed and the people are the survey's.

    A model `for_a_job` is played out of the user's sight, so it needs no agents to show. But
    short play of behaviours is not worth compiling, unless it is `repeated`.
    """
    survey.check_playable()
    play, dynamics, sample = survey.play, survey.play.dynamics, sample or survey.fielded
    people, seed = sample.people, survey.seed if rng is None else seed_from(rng)
    headcount = round(people.headcount)
    if dynamics.record_people:
        check_memory(
            _BYTES_PER_RECORD * headcount * dynamics.last_round,
            f"Recording {headcount:,} people for up to {dynamics.last_round:,} rounds",
            f"Lower dynamics.{'rounds' if dynamics.rounds else 'max_rounds'}, "
            "turn dynamics.record_people off",
        )
    if play.behaviours:
        if contributor is not None:
            raise InputError(
                f"{survey.name} has [behaviours], and contributor= also says how people behave. "
                "Give the whole mixture as contributor={Class: share, ...}, and remove the "
                'section with with_settings({"behaviours": None}).'
            )
        contributor = play.mixture()
    classes = {"contributor": contributor, "analyst": analyst}
    if contributor is None:
        compiled = for_a_job or headcount > MOST_AGENTS
    else:
        compiled = for_a_job and (repeated or headcount * dynamics.last_round > _FEW_TURNS)
    auto = "auto" if compiled else "agents"
    drawn, network = survey.answers.drawn, None
    if play.network is not None:
        network = build_network(play.network.kind, headcount, play.network.degree, seed)
    return {name: given for name, given in classes.items() if given is not None} | {
        "game": sample.game,
        "beta": people.beta if drawn or people.design.prior_rows is not None else None,
        "answers": None if drawn else people.table_answers,
        "rng": seed,
        "order": dynamics.order,
        "damping": dynamics.damping,
        "start": dynamics.start,
        "noise": survey.questionnaire.noise.name,
        "engine": auto if dynamics.engine == "auto" else dynamics.engine,
        "network": network,
        "refusable_min_kept": play.refusable_minimum,
        "record_people": dynamics.record_people,
        "fieldwork": Fieldwork(survey.answers.kind, people.survey_design, play.violations),
    }
