"""Draw the search space after each of the paper's three concepts, and write the report that plays it over time."""

from stagger_sym import PaperStagger, datasets

stream, model = datasets.paper_concepts(), PaperStagger()
for number, phase in enumerate(stream.phases, start=1):
    model.test_then_train(stream.frame[phase.start : phase.stop], stream.labels[phase.start : phase.stop])
    model.search_space().save(f"search-space-{number}.svg")  # or .png, .pdf, .dot
    print(f"search-space-{number}.svg: {model.concept}")

model.save_report("report.html")
print("report.html: press Play under 'How the rule was found'")
