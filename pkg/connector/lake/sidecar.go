package lake

import "github.com/millrace-etl/millrace/pkg/connector"

func (s sink) Sidecar(load connector.Load) connector.Sidecar { return s.of(load).Sidecar(load) }
