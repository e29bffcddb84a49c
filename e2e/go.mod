module github.com/millrace-etl/millrace/e2e

go 1.26.0

require github.com/millrace-etl/millrace v0.0.0

require github.com/ebitengine/purego v0.11.3

replace github.com/millrace-etl/millrace => ../
