package lake_test

import (
	"testing"

	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

func TestAPlainTableKeepsAHistory(t *testing.T) {
	connectortest.RunHistory(t, func(t *testing.T) connectortest.Changing { return newLake(t).Changing() })
}
