"""Learn a rule for phishing sites from the UCI Website Phishing data, which ships with river."""

from river.datasets import Phishing

from stagger_sym import Stagger

model, right = Stagger(), 0
for site, is_phishing in Phishing():
    right += model.predict_one(site) == is_phishing
    model.learn_one(site, is_phishing)

concept = model.concept
print(f"Right on {right / model.rows:.1%} of {model.rows:,} sites, each predicted before it was learned.")
print(f"Phishing when {concept}")
print(f"The rule alone: precision {concept.precision:.0%}, recall {concept.recall:.0%}")
model.save_report("phishing.html")
