SELECT 'a' COLLATE UTF8_LCASE, 'a' COLLATE utf8_binary, collate('a', 'unicode_ci'), 'a' COLLATE UNICODE, 'a' COLLATE UTF8_LCASE_RTRIM, 'a' COLLATE UNICODE_AI_CI, NULL COLLATE UTF8_LCASE
SELECT collation('a'), collation('a' COLLATE UTF8_LCASE), collation('a' COLLATE unicode_ci_ai), collation(upper('a' COLLATE UNICODE)), collation('a' COLLATE UTF8_BINARY), typeof('a' COLLATE UTF8_LCASE)
SELECT CAST('a' AS STRING COLLATE UTF8_LCASE), CAST(1 AS STRING COLLATE UNICODE), CAST('a' COLLATE UTF8_LCASE AS STRING), CAST('1' COLLATE UTF8_LCASE AS INT)
SELECT 'a' COLLATE nonsense
SELECT 1 COLLATE UTF8_LCASE
SELECT 'a' COLLATE de = 'A'
SELECT 'a' COLLATE UTF8_LCASE = 'A' COLLATE UNICODE
SELECT 'a' COLLATE UTF8_LCASE = 'A' COLLATE UTF8_BINARY
[refused: the collation is not supported] SELECT 'a' COLLATE UTF8_LCASE = 'A', 'a' = 'A' COLLATE UTF8_BINARY, 'a' COLLATE UNICODE < 'B', 'a' COLLATE UNICODE_CI <=> 'A', 'é' COLLATE UNICODE_CI_AI = 'E', 'é' COLLATE UNICODE_CI != 'E', 'é' COLLATE UNICODE_AI = 'e', 'é' COLLATE UNICODE_AI = 'E', 'a ' COLLATE UTF8_BINARY_RTRIM = 'a', 'A ' COLLATE UTF8_LCASE_RTRIM = 'a  '
SELECT 'ς' COLLATE UTF8_LCASE = 'Σ', 'İ' COLLATE UTF8_LCASE = 'i̇', 'ß' COLLATE UTF8_LCASE = 'SS', 'ß' COLLATE UNICODE_CI = 'ss', 'ß' COLLATE UNICODE_CI_AI = 'ss'
[refused: this use of a collation is not supported] SELECT id, name COLLATE UTF8_LCASE IN ('GUS BERG', NULL), name COLLATE UTF8_LCASE BETWEEN 'a' AND 'd', name COLLATE UTF8_LCASE LIKE '%BERG', name COLLATE UTF8_LCASE > 'e' FROM employees
SELECT id, contains(status COLLATE UTF8_LCASE, 'AI'), startswith(status COLLATE UTF8_LCASE, 'P'), endswith(status, 'ID' COLLATE UTF8_LCASE), instr(status COLLATE UTF8_LCASE, 'I'), locate('I', status COLLATE UTF8_LCASE), find_in_set(status COLLATE UTF8_LCASE, 'x,Paid') FROM orders
SELECT id, upper(c), lower(c), length(c), concat(c, '!'), c || 'x' = 'PAIDX', substring(c, 2), reverse(c), trim(c), coalesce(c, 'none'), if(id > 5, c, 'z'), c IS NULL, lpad(c, 6, '*'), repeat(c, 2), initcap(c), left(c, 1) FROM (SELECT id, status COLLATE UTF8_LCASE AS c FROM orders)
[refused: this use of a collation is not supported] SELECT id, CASE status COLLATE UTF8_LCASE WHEN 'Paid' THEN 1 ELSE 0 END, nullif(status COLLATE UTF8_LCASE, 'Paid') FROM orders
SELECT replace('aAb' COLLATE UTF8_LCASE, 'a', 'x')
SELECT 'abc' COLLATE UTF8_LCASE RLIKE 'B'
SELECT array_contains(array('a' COLLATE UTF8_LCASE), 'A')
SELECT array('a' COLLATE UTF8_LCASE, 'b'), named_struct('a', 'x' COLLATE UNICODE)
[refused: min and max take no collation, since Spark can return a corrupt string from them] SELECT count(DISTINCT status COLLATE UTF8_LCASE), count(status COLLATE UTF8_LCASE), lower(max(status COLLATE UTF8_LCASE)), min(status COLLATE UNICODE) FROM orders
SELECT count(*) FROM orders GROUP BY status COLLATE UTF8_LCASE
SELECT lower(c), count(*) FROM (SELECT status COLLATE UTF8_LCASE AS c FROM orders) GROUP BY c HAVING c <> 'VOID'
SELECT count(*) FROM (SELECT DISTINCT status COLLATE UNICODE_CI FROM orders)
[refused: this use of a collation is not supported] SELECT count(*) FROM (SELECT 'a' COLLATE UTF8_LCASE UNION SELECT 'A' COLLATE UTF8_LCASE)
SELECT 'a' COLLATE UTF8_LCASE AS c UNION ALL SELECT 'A' COLLATE UTF8_LCASE
SELECT 'a' COLLATE UTF8_LCASE AS c UNION ALL SELECT 'A'
[ordered] SELECT id FROM orders ORDER BY status COLLATE UTF8_LCASE DESC, id
[ordered] SELECT id FROM employees ORDER BY name COLLATE UNICODE, id
SELECT id, count(*) OVER (PARTITION BY status COLLATE UTF8_LCASE), rank() OVER (ORDER BY status COLLATE UNICODE_CI) FROM orders
SELECT a.id, b.id FROM orders a JOIN orders b ON a.status COLLATE UTF8_LCASE = b.status AND a.id < b.id
SELECT id FROM (SELECT id, status, status COLLATE UTF8_LCASE AS c FROM orders) WHERE c = status
SELECT id FROM orders WHERE status COLLATE UTF8_LCASE IN (SELECT 'Paid' COLLATE UTF8_LCASE)
[refused: this use of a collation is not supported] SELECT hash('a' COLLATE UTF8_LCASE)
SELECT array_join(transform(array_sort(collect_list(struct(r, id))), x -> x.r || ':' || x.id), ' ') FROM (SELECT id, dense_rank() OVER (ORDER BY chr(id) COLLATE UNICODE) AS r FROM range(32, 256) WHERE id NOT BETWEEN 127 AND 191)
SELECT array_join(transform(array_sort(collect_list(struct(r, id))), x -> x.r || ':' || x.id), ' ') FROM (SELECT id, dense_rank() OVER (ORDER BY chr(id) COLLATE UNICODE_CI) AS r FROM range(32, 256) WHERE id NOT BETWEEN 127 AND 191)
SELECT array_join(transform(array_sort(collect_list(struct(r, id))), x -> x.r || ':' || x.id), ' ') FROM (SELECT id, dense_rank() OVER (ORDER BY chr(id) COLLATE UNICODE_CI_AI) AS r FROM range(32, 256) WHERE id NOT BETWEEN 127 AND 191)
[refused: the collation is not supported] SELECT array_join(transform(array_sort(collect_list(struct(r, id))), x -> x.r || ':' || x.id), ' ') FROM (SELECT id, dense_rank() OVER (ORDER BY chr(id) COLLATE UNICODE_AI) AS r FROM range(32, 256) WHERE id NOT BETWEEN 127 AND 191)
SELECT id, name COLLATE UTF8_LCASE IN ('GUS BERG', 'jo') FROM employees
[refused: this use of a collation is not supported] SELECT id, name COLLATE UTF8_LCASE BETWEEN 'a' AND 'd' FROM employees
SELECT id, name COLLATE UTF8_LCASE LIKE '%BERG', name COLLATE UTF8_LCASE > 'e', name COLLATE UNICODE_CI_AI = 'emile roux', name = 'JO' COLLATE UTF8_LCASE FROM employees
SELECT id, CASE status COLLATE UTF8_LCASE WHEN 'Paid' THEN 1 ELSE 0 END FROM orders
[refused: this use of a collation is not supported] SELECT id, nullif(status COLLATE UTF8_LCASE, 'Paid') FROM orders
SELECT id FROM orders WHERE status COLLATE UTF8_LCASE IN (SELECT upper(status) COLLATE UTF8_LCASE FROM orders WHERE id = 1)
[refused: min and max take no collation, since Spark can return a corrupt string from them] SELECT count(DISTINCT status COLLATE UTF8_LCASE), count(DISTINCT status COLLATE UNICODE_CI), min(status COLLATE UNICODE) = 'open' AS a FROM orders
[refused: min and max take no collation, since Spark can return a corrupt string from them] SELECT max(name COLLATE UTF8_LCASE) FROM employees
SELECT contains('Émile' COLLATE UNICODE_CI, 'é')
SELECT 'a' COLLATE UTF8_LCASE = 'A', 'a' = 'A' COLLATE UTF8_BINARY, 'a' COLLATE UNICODE < 'B', 'a' COLLATE UNICODE_CI <=> 'A', 'é' COLLATE UNICODE_CI_AI = 'E', 'é' COLLATE UNICODE_CI != 'E', 'a ' COLLATE UTF8_BINARY_RTRIM = 'a', 'A ' COLLATE UTF8_LCASE_RTRIM = 'a  ', 'a ' COLLATE UNICODE_CI_RTRIM = 'A'
SELECT count(DISTINCT status COLLATE UTF8_LCASE), count(DISTINCT status COLLATE UNICODE_CI, currency), count(status COLLATE UTF8_LCASE) FROM orders
SELECT DISTINCT status COLLATE UTF8_LCASE AS c, 1 AS one FROM orders
SELECT status COLLATE UTF8_LCASE AS c, sum(qty) FROM orders GROUP BY 1
SELECT concat_ws('-', 'a' COLLATE UTF8_LCASE, 'b'), elt(1, 'a' COLLATE UNICODE, 'b'), md5('a' COLLATE UTF8_LCASE), base64('a' COLLATE UTF8_LCASE), hex('a' COLLATE UTF8_LCASE), soundex('abc' COLLATE UTF8_LCASE), ascii('a' COLLATE UNICODE), levenshtein('a' COLLATE UTF8_LCASE, 'A'), overlay('abc' COLLATE UNICODE, 'x', 2), url_encode('a b' COLLATE UNICODE), sha2('a' COLLATE UNICODE, 256), octet_length('é' COLLATE UNICODE), rpad('a' COLLATE UNICODE, 3), right('ab' COLLATE UNICODE, 1), btrim(' a' COLLATE UNICODE), luhn_check('18' COLLATE UNICODE), upper('ß' COLLATE UNICODE), initcap('ab cD' COLLATE UNICODE)
SELECT array('a' COLLATE UTF8_LCASE)[0] = 'A', named_struct('a', 'x' COLLATE UTF8_LCASE).a = 'X', string('a' COLLATE UTF8_LCASE) = 'A' AS s
