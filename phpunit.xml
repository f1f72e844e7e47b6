<?xml version="1.0"?>
<!-- Needs the stack: scripts/with-site.sh phpunit -->
<phpunit bootstrap="tests/php/bootstrap.php" cacheResult="false" colors="true" defaultTestSuite="queuety" failOnRisky="true" failOnWarning="true">
	<testsuites>
		<testsuite name="queuety">
			<directory>tests/php</directory>
		</testsuite>
		<!-- Tests that never boot WordPress, for scripts/test-php.sh. -->
		<testsuite name="standalone">
			<directory>tests/php/Extension</directory>
			<file>tests/php/Deadlines/DurationTest.php</file>
			<file>tests/php/Flow/BadDefinitionTest.php</file>
			<file>tests/php/Flow/ChildTest.php</file>
			<file>tests/php/Flow/ForEachTest.php</file>
			<file>tests/php/Flow/GuardrailTest.php</file>
			<file>tests/php/Flow/LoopTest.php</file>
			<file>tests/php/Input/BadHandlerTest.php</file>
			<file>tests/php/Input/BadStateTest.php</file>
			<file>tests/php/Input/DefinitionTest.php</file>
			<file>tests/php/Packages/StandaloneTest.php</file>
			<file>tests/php/Workers/PoolTest.php</file>
			<file>tests/php/Workflows/CancelTest.php</file>
			<file>tests/php/Workflows/LogTest.php</file>
			<file>tests/php/Workflows/PauseTest.php</file>
			<file>tests/php/Workflows/QueueTest.php</file>
			<file>tests/php/Workflows/SequenceTest.php</file>
			<file>tests/php/Workflows/StateTest.php</file>
		</testsuite>
	</testsuites>
	<groups>
		<exclude>
			<group>packages</group>
			<group>peer</group>
		</exclude>
	</groups>
</phpunit>
