<?xml version="1.0" encoding="UTF-8"?>
<Catch name="catch2">
  <Group name="catch2">
    <TestCase name="a &lt;b> &amp; &quot;c&quot;" filename="titled.inc" line="1">
      <OverallResult success="true"/>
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
      <OverallResult success="false"/>
    </TestCase>
    <TestCase name="throws" filename="titled.inc" line="3">
      <Exception filename="titled.inc" line="3">
        too deep
      </Exception>
      <OverallResult success="false"/>
    </TestCase>
    <TestCase name="excused" tags="[!mayfail]" filename="titled.inc" line="4">
      <Expression success="false" type="CHECK" filename="titled.inc" line="4">
        <Original>
          false
        </Original>
        <Expanded>
          false
        </Expanded>
      </Expression>
      <OverallResult success="true"/>
    </TestCase>
    <TestCase name="parts" filename="titled.inc" line="5">
      <Section name="good" filename="titled.inc" line="5">
        <OverallResults successes="1" failures="0" expectedFailures="0"/>
      </Section>
      <Section name="bad" filename="titled.inc" line="5">
        <Expression success="false" type="CHECK" filename="titled.inc" line="5">
          <Original>
            false
          </Original>
          <Expanded>
            false
          </Expanded>
        </Expression>
        <OverallResults successes="0" failures="1" expectedFailures="0"/>
      </Section>
      <OverallResult success="false"/>
    </TestCase>
    <OverallResults successes="2" failures="3" expectedFailures="1"/>
    <OverallResultsCases successes="1" failures="3" expectedFailures="1"/>
  </Group>
  <OverallResults successes="2" failures="3" expectedFailures="1"/>
  <OverallResultsCases successes="1" failures="3" expectedFailures="1"/>
</Catch>
