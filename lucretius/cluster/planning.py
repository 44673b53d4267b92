"""From a cluster's file, models and histories to the plan for its next window."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lucretius.cluster.curves import MAX_LOAD, Response, power_curve
from lucretius.cluster.fleet import Fleet, Outcome
from lucretius.cluster.forecast import FEWEST_ERRORS, Forecast, Forecaster
from lucretius.cluster.history import demand_of, load_of, running_now, some
from lucretius.cluster.optimiser import Choice, Solver, optimise
from lucretius.cluster.spec import Node, Spec
from lucretius.errors import LucretiusError, require
from lucretius.models.family import Array
from lucretius.models.power_model import PowerModel
from lucretius.traces.provenance import MEASURED, SIMULATED, UNKNOWN, Provenance
from lucretius.traces.sheet import Sheet

RESPONSE = "response_time"
_FEWEST_RESPONSES = 20
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cluster:
    fleet: Fleet
    demand: pd.Series  # by the time at which each window ends
    running: Array  # now
    provenance: Provenance  # of the watts that its models learned from


@dataclass(frozen=True)
class Plan:
    forecast: Forecast
    choice: Choice
    outcome: Outcome  # at the forecast, then at the forecast with its headroom


def survey(spec: Spec, open_node: Callable[[Node], tuple[PowerModel, pd.DataFrame]]) -> Cluster:
    """`open_node` gives a node's model and history. Only one history is held whole at a time."""
    curves, rows, origins = [], {}, set()
    for node in spec.nodes:
        try:
            model, trace = open_node(node)
            require("timestamp" in trace, "Its history has no timestamp. Add one.")
            loads = load_of(trace, spec.load)
            rows[node.name] = _rows(trace, loads)
            curves.append(power_curve(model, trace, loads))
        except LucretiusError as error:
            raise LucretiusError(f"Node {node.name}: {error}") from error
        origins.add(model.provenance)
    if light := [name for name, node in rows.items() if node["load"].max() < 0.5]:
        log.warning("Power is extrapolated for nodes never seen at half load: %s.", some(light))
    fleet = Fleet(
        names=tuple(rows),
        capacity=np.array([node.capacity for node in spec.nodes]),
        weight=np.array([node.weight for node in spec.nodes]),
        always_on=np.array([node.always_on for node in spec.nodes]),
        watts=np.array(curves),
        response=_response(spec, pd.concat(rows.values())),
        sla=spec.sla,
        window_seconds=spec.window_seconds,
        switch_cost=spec.switch_cost,
        min_running=spec.min_running,
    )
    demand = demand_of(rows, fleet.capacity, spec.window_seconds)
    require(
        demand.count() > FEWEST_ERRORS,
        f"The histories cover {demand.count()} windows, and a forecast needs {FEWEST_ERRORS + 1}. "
        "Record for longer, or lower window_seconds.",
    )
    return Cluster(fleet, demand, running_now(rows), _provenance(origins))


def next_plan(cluster: Cluster, coverage: float, solver: Solver) -> Plan:
    fleet = cluster.fleet
    forecast = Forecaster(cluster.demand, fleet.window_seconds, coverage).at(len(cluster.demand))
    demands = forecast.demand + np.array([0, forecast.headroom])
    choice = optimise(fleet, demands[1], cluster.running, solver)
    return Plan(forecast, choice, fleet.serve(choice.running, choice.shares, demands))


def _rows(trace: pd.DataFrame, loads: Array) -> pd.DataFrame:
    times, duration = trace["timestamp"].to_numpy(), trace["duration"].to_numpy()
    response = Sheet("Its history", trace).numbers(RESPONSE) if RESPONSE in trace else np.nan
    rows = pd.DataFrame(
        {"timestamp": times, "duration": duration, "load": loads, RESPONSE: response}
    )
    usable = np.isfinite(times + duration + loads) & (duration > 0)
    require(usable.any(), "No row of its history has a time, a duration and a load. Check it.")
    if not usable.all():
        log.warning("Dropped %d rows of a history that lack a time or a load.", sum(~usable))
    return rows[usable]


def _response(spec: Spec, rows: pd.DataFrame) -> Response:
    timed = rows[rows[RESPONSE].between(0, np.inf, "neither") & (rows["load"] <= MAX_LOAD)]
    if len(timed) >= _FEWEST_RESPONSES and timed["load"].std() > 0.02:
        response = Response.fit(timed["load"].to_numpy(), timed[RESPONSE].to_numpy())
    elif spec.sla.service_seconds:
        response = Response(spec.sla.service_seconds)
    else:
        raise LucretiusError(
            f"The histories have too few {RESPONSE} values, at different loads, to fit. "
            "Give sla.service_seconds, the response time of an idle node."
        )
    quickest = response.at(np.zeros(1))[0]
    require(
        quickest <= spec.sla.response_seconds,
        f"No plan can meet an SLA of {spec.sla.response_seconds:g} s, since a lightly loaded "
        f"node takes {quickest:.3g} s. Check that both are in seconds.",
    )
    return response


def _provenance(origins: set[Provenance]) -> Provenance:
    scopes = sorted({origin.scope for origin in origins} - {UNKNOWN})
    if len(scopes) > 1:
        log.warning("The models' watts cover unlike parts of a node: %s.", ", ".join(scopes))
    simulated = any(origin.simulated for origin in origins)
    return Provenance(SIMULATED if simulated else MEASURED, scope=", ".join(scopes) or UNKNOWN)
