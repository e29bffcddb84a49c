<!-- The test server is set up as servers in production are, where the engine's own defaults are more lenient. -->
<clickhouse>
  <users_config>users.xml</users_config>
  <!-- With the engine's 0, parts that were replaced could not come back at a restart. -->
  <merge_tree><old_parts_lifetime>480</old_parts_lifetime></merge_tree>
  <access_control_improvements>
    <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
    <table_engines_require_grant>true</table_engines_require_grant>
  </access_control_improvements>
  <custom_local_disks_base_directory from_env="CLICKHOUSE_DISKS"/>
</clickhouse>
