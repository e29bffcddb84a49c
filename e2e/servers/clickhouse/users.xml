<clickhouse>
  <profiles>
    <default/>
    <read_only><readonly>1</readonly></read_only>
    <read_only_limit><readonly>1</readonly><limit>1000</limit></read_only_limit>
    <read_only_break>
      <readonly>1</readonly><max_result_rows>5000</max_result_rows><result_overflow_mode>break</result_overflow_mode>
    </read_only_break>
    <read_only_idle_break><readonly>1</readonly><sort_overflow_mode>break</sort_overflow_mode></read_only_idle_break>
    <cutting>
      <limit>1</limit><offset>1</offset><final>1</final><use_query_cache>1</use_query_cache><extremes>1</extremes>
      <skip_unavailable_shards>1</skip_unavailable_shards><apply_deleted_mask>0</apply_deleted_mask><apply_patch_parts>0</apply_patch_parts>
      <empty_result_for_aggregation_by_empty_set>1</empty_result_for_aggregation_by_empty_set>
    </cutting>
    <breaking><max_rows_to_read>5000</max_rows_to_read><read_overflow_mode>break</read_overflow_mode></breaking>
    <constrained>
      <max_execution_time>600</max_execution_time>
      <constraints>
        <max_execution_time><max>600</max></max_execution_time>
        <max_table_size_to_drop><readonly/></max_table_size_to_drop>
        <max_partition_size_to_drop><readonly/></max_partition_size_to_drop>
        <max_partitions_per_insert_block><max>200</max></max_partitions_per_insert_block>
        <allow_suspicious_low_cardinality_types><readonly/></allow_suspicious_low_cardinality_types>
        <merge_tree_max_parts_in_total><max>100000</max></merge_tree_max_parts_in_total>
        <merge_tree_parts_to_throw_insert><readonly/></merge_tree_parts_to_throw_insert>
      </constraints>
    </constrained>
  </profiles>
  <users>
    <default><password/><profile>default</profile></default>
    <!-- The grants of docs/clickhouse.md, on each database that a test makes. -->
    <loader>
      <password/>
      <profile>default</profile>
      <grants>
        <query>GRANT SELECT, INSERT, ALTER, CREATE TABLE, DROP TABLE ON millrace*.*</query>
        <query>GRANT TABLE ENGINE ON MergeTree, TABLE ENGINE ON Memory</query>
        <query>GRANT SELECT ON system.parts, SELECT ON system.processes</query>
        <query>GRANT SELECT ON system.mutations, SELECT ON system.detached_parts, SELECT ON system.merge_tree_settings</query>
        <query>GRANT SELECT ON system.events, SELECT ON system.errors</query>
        <!-- The engines of the tests' own tables, and what their exec steps do. -->
        <query>GRANT TABLE ENGINE ON ReplacingMergeTree, TABLE ENGINE ON SummingMergeTree, TABLE ENGINE ON Log</query>
        <query>GRANT CREATE TEMPORARY TABLE ON *.*</query>
      </grants>
    </loader>
    <reader>
      <password/>
      <profile>read_only</profile>
      <grants><query>GRANT SELECT ON millrace*.*</query></grants>
    </reader>
    <read_only_limit><password/><profile>read_only_limit</profile></read_only_limit>
    <read_only_break><password/><profile>read_only_break</profile></read_only_break>
    <read_only_idle_break><password/><profile>read_only_idle_break</profile></read_only_idle_break>
    <cutting><password/><profile>cutting</profile></cutting>
    <breaking><password/><profile>breaking</profile></breaking>
    <constrained><password/><profile>constrained</profile></constrained>
  </users>
</clickhouse>
