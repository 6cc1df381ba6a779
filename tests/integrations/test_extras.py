import subprocess
import sys

USE_THE_CORE = """
import sys, stagger_sym
for name in stagger_sym.__all__:
    getattr(stagger_sym, name)
stagger_sym.PaperStagger().learn_one({"a": 1}, True)
print(sorted({"river", "sklearn"} & set(sys.modules)))
"""


def test_the_core_imports_neither_library():
    assert subprocess.run([sys.executable, "-c", USE_THE_CORE], capture_output=True, text=True).stdout == "[]\n"
