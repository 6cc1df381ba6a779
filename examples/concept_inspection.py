"""Question a model: its rule, the evidence, where the rule came from, one prediction, and the rule as code."""

from stagger_sym import Stagger, datasets

stream = datasets.random_dnf(2000, concepts=2, attributes=8, terms=2, noise=0.05)
model = Stagger()
model.test_then_train(stream.frame, stream.labels)

concept = model.concept
print(f"True: {stream.phases[-1]}")
print(f"Rule: {concept} (precision {concept.precision:.0%}, recall {concept.recall:.0%})")

print("\nChanges")
for change in model.changes:
    print(f"  {change.kind} in rows {change.onset_range}, noticed at {change.detected}; before it: {change.before}")

print("\nStrongest characterizations")
for item in model.characterizations[:5]:
    print(f"  LS {item.ls:6.2f}  LN {item.ln:5.2f}  {item.status:11}  {item}")

best = model.characterizations[0]
print(f"\nThe first was proposed at row {best.born}, as {best.operator} of")
for sponsor in model.lineage.predecessors(best.node):
    print(f"  {sponsor.expr}")

row = stream.frame.row(-1, named=True)
explanation = model.explain_one(row)
print(f"\nThe last row: prior odds {explanation.prior_odds:.2f}, probability {explanation.probability:.0%}")
for factor in explanation.factors[:3]:
    print(f"  {factor}")

print(f"\nSELECT * FROM events WHERE {concept.to_sql()}\n")
print(concept.to_python())
