<?xml version="1.0" encoding="UTF-8"?>
<doctest binary="./doctest" version="2.4.9">
  <Options order_by="file" rand_seed="0" first="0" last="4294967295" abort_after="0" subcase_filter_levels="2147483647" case_sensitive="false" no_throw="false" no_skip="false"/>
  <TestSuite>
    <TestCase name="a &lt;b> &amp; &quot;c&quot;" filename="titled.inc" line="1">
      <OverallResultsAsserts successes="1" failures="0" test_case_success="true"/>
    </TestCase>
    <TestCase name="fails" filename="titled.inc" line="2">
      <Expression success="false" type="CHECK" filename="titled.inc" line="2">
        <Original>
          two == 3
        </Original>
        <Expanded>
          2 == 3
        </Expanded>
      </Expression>
      <OverallResultsAsserts successes="0" failures="1" test_case_success="false"/>
    </TestCase>
    <TestCase name="throws" filename="titled.inc" line="3">
      <Exception crash="false">
        too deep
      </Exception>
      <OverallResultsAsserts successes="0" failures="0" test_case_success="false"/>
    </TestCase>
    <TestCase name="excused" filename="titled.inc" line="4" may_fail="true">
      <Expression success="false" type="CHECK" filename="titled.inc" line="4">
        <Original>
          false
        </Original>
        <Expanded>
          false
        </Expanded>
      </Expression>
      <OverallResultsAsserts successes="0" failures="1" test_case_success="true"/>
    </TestCase>
    <TestCase name="parts" filename="titled.inc" line="5">
      <SubCase name="good" filename="titled.inc" line="5">
      </SubCase>
      <SubCase name="bad" filename="titled.inc" line="5">
        <Expression success="false" type="CHECK" filename="titled.inc" line="5">
          <Original>
            false
          </Original>
          <Expanded>
            false
          </Expanded>
        </Expression>
      </SubCase>
      <OverallResultsAsserts successes="1" failures="1" test_case_success="false"/>
    </TestCase>
  </TestSuite>
  <OverallResultsAsserts successes="2" failures="3"/>
  <OverallResultsTestCases successes="2" failures="3" skipped="0"/>
</doctest>
