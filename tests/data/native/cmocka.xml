<?xml version="1.0" encoding="UTF-8" ?>
<testsuites>
  <testsuite name="one" time="0.000" tests="2" failures="1" errors="0" skipped="0" >
    <testcase name="passes" time="0.000" >
    </testcase>
    <testcase name="fails" time="0.000" >
      <failure><![CDATA[0x2 != 0x3
cmocka.c:6: error: Failure!]]></failure>
    </testcase>
  </testsuite>
</testsuites>
<testsuites>
  <testsuite name="two" time="0.000" tests="2" failures="0" errors="0" skipped="1" >
    <testcase name="skips" time="0.000" >
      <skipped/>
    </testcase>
    <testcase name="a < "b"" time="0.000" >
    </testcase>
  </testsuite>
</testsuites>
