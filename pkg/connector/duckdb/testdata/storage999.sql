-- Release 5210145 made storage999.duckdb.gz by running these statements, and then appending 100 and 200 to t.
CREATE SCHEMA crm; CREATE TYPE mood AS ENUM ('sad','ok'); COMMENT ON TYPE mood IS 'a type';
CREATE SEQUENCE ids START 10 INCREMENT 5; COMMENT ON SEQUENCE ids IS 'a sequence'; CREATE SEQUENCE unused START 3;
CREATE MACRO twice(x) AS x * 2; COMMENT ON MACRO twice IS 'a macro';
CREATE TABLE crm.people (id BIGINT PRIMARY KEY DEFAULT nextval('ids'), name VARCHAR NOT NULL UNIQUE, feeling mood, age INT CHECK (age >= 0), months INT GENERATED ALWAYS AS (age * 12));
INSERT INTO crm.people (name, feeling, age) VALUES ('ann','ok',3),('bob',NULL,4);
CREATE TABLE crm.accounts (owner BIGINT REFERENCES crm.people (id), total DECIMAL(9,2)); INSERT INTO crm.accounts VALUES (10, 1.5);
CREATE INDEX by_total ON crm.accounts (total); COMMENT ON INDEX crm.by_total IS 'an index';
COMMENT ON TABLE crm.people IS 'a table'; COMMENT ON COLUMN crm.people.name IS 'a column';
CREATE VIEW names AS SELECT name, twice(age) AS d FROM crm.people; COMMENT ON VIEW names IS 'a view'; COMMENT ON COLUMN names.name IS 'a view column';
CREATE MACRO older(n) AS TABLE SELECT name FROM crm.people WHERE age > n;
CREATE TABLE gone (n INT); CREATE VIEW broken AS FROM gone; DROP TABLE gone;
CREATE TABLE tree (id INT PRIMARY KEY, parent INT REFERENCES tree (id)); INSERT INTO tree VALUES (1, NULL); INSERT INTO tree VALUES (2, 1);
INSERT INTO tree VALUES (3, 2), (4, 1);
CREATE TABLE zebra (id INT PRIMARY KEY); CREATE TABLE ant (id INT REFERENCES zebra (id)); INSERT INTO zebra VALUES (1); INSERT INTO ant VALUES (1);
CREATE SEQUENCE named; CREATE TABLE qualified (id BIGINT DEFAULT nextval('warehouse.main.named'), n INT CHECK (twice(n) < 10)); INSERT INTO qualified (n) VALUES (1);
CREATE VIEW over_qualified AS FROM warehouse.main.qualified;
