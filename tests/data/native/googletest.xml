<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="6" failures="2" disabled="1" errors="0" time="0" timestamp="2026-12-25T06:26:44.232" name="AllTests">
  <testsuite name="sums" tests="4" failures="1" disabled="1" skipped="1" errors="0" time="0" timestamp="2026-12-25T06:26:44.232">
    <testcase name="passes" file="google.cc" line="2" status="run" result="completed" time="0" timestamp="2026-12-25T06:26:44.232" classname="sums" />
    <testcase name="fails" file="google.cc" line="3" status="run" result="completed" time="0" timestamp="2026-12-25T06:26:44.232" classname="sums">
      <failure message="google.cc:3&#x0A;Expected equality of these values:&#x0A;  1 + 1&#x0A;    Which is: 2&#x0A;  3" type=""><![CDATA[google.cc:3
Expected equality of these values:
  1 + 1
    Which is: 2
  3]]></failure>
    </testcase>
    <testcase name="skips" file="google.cc" line="4" status="run" result="skipped" time="0" timestamp="2026-12-25T06:26:44.232" classname="sums">
      <skipped message="google.cc:4&#x0A;"><![CDATA[google.cc:4
]]></skipped>
    </testcase>
    <testcase name="DISABLED_waits" file="google.cc" line="5" status="notrun" result="suppressed" time="0" timestamp="1970-01-01T00:00:00.000" classname="sums" />
  </testsuite>
  <testsuite name="small/sizes" tests="2" failures="1" disabled="0" skipped="0" errors="0" time="0" timestamp="2026-12-25T06:26:44.232">
    <testcase name="fit/0" value_param="1" file="google.cc" line="7" status="run" result="completed" time="0" timestamp="2026-12-25T06:26:44.232" classname="small/sizes" />
    <testcase name="fit/1" value_param="9" file="google.cc" line="7" status="run" result="completed" time="0" timestamp="2026-12-25T06:26:44.232" classname="small/sizes">
      <failure message="google.cc:7&#x0A;Expected: (GetParam()) &lt; (5), actual: 9 vs 5" type=""><![CDATA[google.cc:7
Expected: (GetParam()) < (5), actual: 9 vs 5]]></failure>
    </testcase>
  </testsuite>
</testsuites>
