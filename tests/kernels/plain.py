"""What the kernels compute, written as plainly as possible: a row at a time, with no bits and no tables."""

import math

import numpy as np

from stagger_sym._search import conditions, score
from stagger_sym._weights import experts, mixture


def holds(condition, row):
    column, relation, value, negated, _ = condition
    tests = {
        conditions.EQUALS: row[column] == value,
        conditions.AT_MOST: row[column] <= value,
        conditions.ABOVE: row[column] > value,
        conditions.MISSING: math.isnan(row[column]),
    }
    return tests[relation] != negated


def terms_of(flat):
    terms = [[]]
    for condition in flat.tolist():
        terms[-1].append(condition)
        if condition[-1]:
            terms.append([])
    return terms[:-1]


def matches(flat, rows):
    terms = terms_of(flat)
    return np.array([any(all(holds(one, row) for one in term) for term in terms) for row in rows.tolist()], dtype=bool)


def evidence(errors):
    """Each row is predicted from the share of errors before it."""
    wrong, total = score.PRIOR_WRONG, 0.0
    for seen, error in enumerate(errors):
        chance = wrong / (seen + score.PRIOR_WRONG + score.PRIOR_RIGHT)
        total, wrong = total + math.log(chance if error else 1 - chance), wrong + error
    return total


def informing(matched, target):
    return evidence(~target[matched]) + evidence(target[~matched])


def rule_score(matched, target, cost, size):
    """For a rule that is right on most rows."""
    weight = 1 + score.SHARE_PER_LITERAL * size
    baseline = evidence(target ^ (target.mean() > 0.5)) + cost
    both = (informing(matched, target) + evidence(matched != target)) / 2
    return max(both * weight - baseline, score.WORTH_OF_LIFT * (informing(matched, target) * weight - baseline))


def features(predictor, row, verdicts):
    """The amount of each weight that is in play."""
    rules, concept = len(predictor.rules), predictor.matchers[0]
    amounts = {0: 1.0, 1: predictor.states[0]["last_label"], 2: (2.0 * verdicts[0] - 1) * (concept["stop"] > 0)}
    amounts |= {experts.FIRST_TERM + term: 1.0 for term, matched in enumerate(verdicts[rules:]) if matched}
    for attribute, value in zip(predictor.factors.attributes, row, strict=True):
        first = attribute["first"]
        if math.isnan(value):
            amounts[first + experts.MISSING_SLOT] = 1.0
        elif attribute["kind"] == experts.NOMINAL:
            amounts[first + experts.FIRST_VALUE + int(value)] = 1.0
        else:
            spreads = (value - attribute["centre"]) / attribute["spread"]
            amounts[first + experts.SLOPE_SLOT] = np.clip(spreads, -experts.MAX_SPREADS, experts.MAX_SPREADS)
            amounts[first + experts.FIRST_VALUE + sum(value > attribute["cuts"])] = 1.0
    return list(amounts), np.array(list(amounts.values()))


def predict_and_learn(predictor, row, settled, label):
    """The row's probability, and the weights and the trust in each expert and rule once it is learned."""
    state, rules = predictor.states[0], predictor.matchers[: len(predictor.rules)]
    verdicts = [
        int(matches(predictor.conditions[one["start"] : one["stop"]], row[np.newaxis])[0] != one["negated"])
        for one in predictor.matchers
    ]
    slots, amounts = features(predictor, row, verdicts)
    slots, amounts = [*slots, experts.SETTLED], np.append(amounts, settled)
    weights = predictor.factors.weights.copy()
    mean, variance = weights["means"][slots], weights["variances"][slots]
    caution = 1 / np.sqrt(1 + amounts**2 @ variance * math.pi / 8)
    chances = 1 / (1 + np.exp(-(amounts @ mean) * caution))
    models = np.append(chances, 1 / (1 + math.exp(-settled)))
    each = np.append(models, [rule["probability"][verdict] for rule, verdict in zip(rules, verdicts, strict=False)])
    trust = np.append(state["expert_trust"], rules["trust"])
    with_rules, without = np.average(each, weights=trust), np.average(models, weights=state["expert_trust"])

    gain = variance * amounts[:, np.newaxis]
    weights["means"][slots] = mean + gain * (label - chances) * caution
    shrunk = variance - gain**2 * experts.SHRINKING * chances * (1 - chances) * caution**2
    weights["variances"][slots] = np.minimum(shrunk + weights["growth"][slots], experts.MAX_VARIANCE)
    trust *= (each if label else 1 - each) + mixture._FLOOR
    shares = np.append([state["expert_share"]] * mixture.MODELS, rules["share"])
    trust = (1 - state["hazard"]) * trust / trust.sum() + state["hazard"] * shares
    return state["reliance"] * with_rules + (1 - state["reliance"]) * without, weights, trust
