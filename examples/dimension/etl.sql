CREATE DATABASE IF NOT EXISTS crm;

-- A row holds from valid_from up to the day before valid_to. A customer's current row has no valid_to.
CREATE TABLE IF NOT EXISTS crm.customers (id INT, name STRING, city STRING, valid_from DATE, valid_to DATE) USING delta;

CREATE TEMPORARY VIEW tonight (id INT, name STRING, city STRING)
USING csv OPTIONS (path '${exports}/${run_date}.csv', header 'true', mode 'FAILFAST');

-- These two print nothing unless the night would spoil the history.
SELECT raise_error('the history has gone past ${run_date}')
FROM crm.customers WHERE greatest(valid_from, valid_to) > DATE '${run_date}';

SELECT raise_error('each customer needs an id of their own, and ' || count(*) || ' have ' || coalesce(string(id), 'none'))
FROM tonight GROUP BY id HAVING count(*) > 1 OR id IS NULL;

-- A customer who has changed is in the source twice. The row with current_id ends the old version, and the one without
-- matches nothing, so it becomes the new version.
MERGE INTO crm.customers c
USING (
  SELECT id AS current_id, * FROM tonight
  UNION ALL
  SELECT NULL, t.* FROM tonight t JOIN crm.customers c ON c.id = t.id AND c.valid_to IS NULL
  WHERE NOT (c.name <=> t.name AND c.city <=> t.city)
) s
ON c.id = s.current_id AND c.valid_to IS NULL
WHEN MATCHED AND NOT (c.name <=> s.name AND c.city <=> s.city) THEN
  UPDATE SET valid_to = DATE '${run_date}'
WHEN NOT MATCHED THEN
  INSERT (id, name, city, valid_from) VALUES (s.id, s.name, s.city, DATE '${run_date}')
WHEN NOT MATCHED BY SOURCE AND c.valid_to IS NULL THEN
  UPDATE SET valid_to = DATE '${run_date}';
