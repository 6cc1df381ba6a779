"""Choose between learners with scikit-learn, on a frame of text, then go on learning as the rule changes."""

from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

from stagger_sym import PaperStagger, Stagger
from stagger_sym.datasets import classic
from stagger_sym.integrations.sklearn import StaggerClassifier

stream = classic(rows_per_concept=500, noise=0.05)
X, y = stream.frame, stream.labels

grid = {"learner": [Stagger, PaperStagger]}
search = GridSearchCV(StaggerClassifier(), grid, cv=TimeSeriesSplit(3), scoring="neg_log_loss").fit(X[:500], y[:500])
classifier = search.best_estimator_
print(f"{classifier.learner.__name__}: {classifier.concept_}")

classifier.partial_fit(X[500:], y[500:])
for change in classifier.changes_:
    print(change)
