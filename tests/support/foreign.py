"""Harbor tasks as other tools make them: a sound one, and one that is flawed on purpose."""

from legoflow_curator.tasks.layout import TaskDir

BUGGY = '''def total(prices):
    """What the basket costs."""
    return max(prices)


def receipt(prices):
    lines = [str(price) for price in prices]
    lines.append(str(total(prices)))
    return lines


def currency():
    return "EUR"
'''
FIX_LINE = "return sum(price for price in prices)"
FIXED = BUGGY.replace("return max(prices)", FIX_LINE).replace('"EUR"', '"euro"')
FIX_PATCH = f'''diff --git a/basket.py b/basket.py
--- a/basket.py
+++ b/basket.py
@@ -1,5 +1,5 @@
 def total(prices):
     """What the basket costs."""
-    return max(prices)
+    {FIX_LINE}
{" "}
{" "}
@@ -11,3 +11,3 @@
{" "}
 def currency():
-    return "EUR"
+    return "euro"
'''
BUG_PATCH = FIX_PATCH.replace("\n-  ", "\n!  ").replace("\n+  ", "\n-  ").replace("\n!  ", "\n+  ")
TEST = "import unittest\n\nimport basket\n\n\nclass Basket(unittest.TestCase):\n    def test_total(self):\n        self.assertEqual(basket.total([1, 2]), 3)\n"
TEST_IN_FIX = "diff --git a/tests/test_extra.py b/tests/test_extra.py\nnew file mode 100644\n--- /dev/null\n+++ b/tests/test_extra.py\n@@ -0,0 +1 @@\n+assert True\n"
INSTRUCTION = "A basket costs as much as its dearest item. It should cost as much as all of its items together.\n"

SOUND = {
    "task.toml": '[agent]\nnetwork_mode = "allowlist"\n',
    "instruction.md": INSTRUCTION,
    "environment/Dockerfile": "FROM debian:bookworm-slim\nCOPY src /app\nWORKDIR /app\n",
    "environment/src/basket.py": BUGGY,
    "solution/fix.patch": FIX_PATCH,
    "solution/solve.sh": "#!/bin/bash\nset -e\ncd /app\ngit apply /solution/fix.patch\n",
    "tests/test_basket.py": TEST,
    "tests/test.sh": """#!/bin/bash
cp /tests/test_basket.py /app
python3 -m unittest -v test_basket > /logs/verifier/run.log 2>&1
if grep -q 'test_total .* ok' /logs/verifier/run.log; then reward=1; else reward=0; fi
echo $reward > /logs/verifier/reward.txt
""",
}
FLAWED = SOUND | {
    "task.toml": "[metadata]\n# Made by hand.\n",
    "instruction.md": f"{INSTRUCTION}\nWrite `{FIX_LINE}`.\n",
    "environment/Dockerfile": """FROM debian:bookworm-slim
RUN git clone https://example.invalid/shop.git /app
WORKDIR /app
RUN pip install .
COPY bug.patch /tmp/
RUN git apply /tmp/bug.patch || true
""",
    "environment/bug.patch": BUG_PATCH,
    "solution/fix.patch": FIX_PATCH + TEST_IN_FIX,
    "tests/test.sh": """#!/bin/bash
pip install pytest
cp /solution/expected.txt /app
grep -q 'sum(' /app/basket.py || exit 1
pytest /tests/test_basket.py
if [ $? -eq 0 ]; then
  echo 1 > /logs/verifier/reward.txt
else
  echo 0 > /logs/verifier/reward.txt
fi
""",
}
# It needs nothing but a shell, and runs in seconds.
GREETING = {
    "task.toml": "[metadata]\n",
    "instruction.md": "Write the word hello to /app/greeting.\n",
    "environment/Dockerfile": "FROM debian:bookworm-slim\nWORKDIR /app\n",
    "solution/solve.sh": "#!/bin/bash\necho hello > /app/greeting  # the whole solution\n",
    "tests/test.sh": '#!/bin/bash\n[ "$(cat /app/greeting)" = hello ] && reward=1 || reward=0\necho "graded: $reward"\necho $reward > /logs/verifier/reward.txt\n',
}


def write_task(root, files):
    """A value of None leaves its file out."""
    for name, content in files.items():
        if content is not None:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
            (root / name).chmod(0o755 if name.endswith(".sh") else 0o644)
    return TaskDir(root)
