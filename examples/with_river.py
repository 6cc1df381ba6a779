"""Score the learner with river, with labels that come 20 rows late, and then on three classes."""

from river import compose, evaluate, metrics, multiclass

from stagger_sym.datasets import classic
from stagger_sym.integrations.river import StaggerClassifier

stream = classic(rows_per_concept=500, noise=0.05)

classifier = StaggerClassifier()
pipeline = compose.Renamer({"color": "paint"}) | classifier
print(evaluate.progressive_val_score(stream, pipeline, metrics.Accuracy(), delay=20))
for change in classifier.changes:
    print(change)

shelves = [(x, "top" if x["size"] == "small" else "middle" if x["color"] == "red" else "floor") for x, _ in stream]
model = multiclass.OneVsRestClassifier(StaggerClassifier())
print(evaluate.progressive_val_score(shelves, model, metrics.Accuracy()))
for shelf, one in model.classifiers.items():
    print(f"{shelf}: {one.concept}")
