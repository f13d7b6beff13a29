"""An oracle for `fsinfer learn --method sdt`: each `a` is written as AA or as BB."""

import re
import sys

for line in sys.stdin:
    word, output = line.rstrip("\n").split("\t")
    is_right = re.fullmatch("(AA|BB)*", output) and len(output) == 2 * len(word)
    print("yes" if is_right else "no", flush=True)
