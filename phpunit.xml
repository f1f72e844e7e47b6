<?xml version="1.0"?>
<!-- Needs a stack: scripts/in-shards.sh phpunit -->
<phpunit bootstrap="tests/php/bootstrap.php" cacheResult="false" colors="true" defaultTestSuite="queuety" failOnRisky="true" failOnWarning="true">
	<testsuites>
		<testsuite name="queuety">
			<directory>tests/php</directory>
		</testsuite>
		<!-- Tests whose SQL, query plans or locking can differ on MySQL. -->
		<testsuite name="sql">
			<directory>tests/php/Migrations</directory>
			<directory>tests/php/Storage</directory>
			<file>tests/php/Admin/OverviewTest.php</file>
			<file>tests/php/Admin/ScreensTest.php</file>
			<file>tests/php/Conversion/MigrateTest.php</file>
			<file>tests/php/Deadlines/ExpiryTest.php</file>
			<file>tests/php/Flow/BadDefinitionTest.php</file>
			<file>tests/php/Flow/ChildTest.php</file>
			<file>tests/php/Flow/DispatchManyTest.php</file>
			<file>tests/php/Flow/ForEachTest.php</file>
			<file>tests/php/Flow/OwedCompensationTest.php</file>
			<file>tests/php/Flow/RaceTest.php</file>
			<file>tests/php/Flow/ReplyTest.php</file>
			<file>tests/php/Flow/StepOptionsTest.php</file>
			<file>tests/php/Flow/TimeOutTest.php</file>
			<file>tests/php/Health/DatabaseTest.php</file>
			<file>tests/php/Health/MetricsTest.php</file>
			<file>tests/php/Health/UnfinishedWorkTest.php</file>
			<file>tests/php/History/ArtifactTest.php</file>
			<file>tests/php/History/ReadCostTest.php</file>
			<file>tests/php/History/RewindTest.php</file>
			<file>tests/php/History/StreamTest.php</file>
			<file>tests/php/History/TimelineTest.php</file>
			<file>tests/php/Input/SpellingTest.php</file>
			<file>tests/php/Jobs/BacklogTest.php</file>
			<file>tests/php/Jobs/BatchTest.php</file>
			<file>tests/php/Jobs/ChainTest.php</file>
			<file>tests/php/Jobs/ConcurrencyTest.php</file>
			<file>tests/php/Jobs/CronFallbackTest.php</file>
			<file>tests/php/Jobs/DispatchTest.php</file>
			<file>tests/php/Jobs/PauseTest.php</file>
			<file>tests/php/Jobs/QueueNamesTest.php</file>
			<file>tests/php/Jobs/RateLimitTest.php</file>
			<file>tests/php/Jobs/RetentionTest.php</file>
			<file>tests/php/Jobs/ScheduleTest.php</file>
			<file>tests/php/Jobs/UniqueTest.php</file>
			<file>tests/php/Jobs/WithWpdbTest.php</file>
			<file>tests/php/Machines/InspectionTest.php</file>
			<file>tests/php/Operations/RetentionTest.php</file>
			<file>tests/php/WordPress/CopyTest.php</file>
			<file>tests/php/Workers/HeartbeatTest.php</file>
			<file>tests/php/Workers/PoolTest.php</file>
			<file>tests/php/Workflows/DependencyTest.php</file>
			<file>tests/php/Workflows/LogTest.php</file>
			<file>tests/php/Workflows/QueueTest.php</file>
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
			<file>tests/php/Input/NestingTest.php</file>
			<file>tests/php/Jobs/FiberTest.php</file>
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
			<group>shards</group>
		</exclude>
	</groups>
</phpunit>
