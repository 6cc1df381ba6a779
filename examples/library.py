"""Learn from rows one at a time, then from a frame, and save the model."""

from stagger_sym import Stagger, datasets, load

stream = datasets.classic(rows_per_concept=500, noise=0.05)

model, right = Stagger(), 0
for row, label in stream:
    right += model.predict_one(row) == label
    model.learn_one(row, label)
print(f"Right on {right / len(stream):.1%} of rows. The rule now: {model.concept}")
for change in model.changes:
    print(change)

# A pandas or Polars frame gives the same result, much faster.
batch = Stagger()
probabilities = batch.test_then_train(stream.frame, stream.labels)
print(f"Right on {((probabilities > 0.5) == stream.labels).mean():.1%} of rows. The rule now: {batch.concept}")

model.save("model.json")
print(load("model.json").predict_proba_one({"size": "large", "color": "red", "shape": "circle"}))
