package launch

import (
	"github.com/millrace-etl/millrace/contracts"
)

func (c RunService) traceURL(run *contracts.Run) string {
	if c.JaegerURL == "" || run.TraceID == "" {
		return ""
	}
	return c.JaegerURL + "/trace/" + run.TraceID
}

func stageSummaries(run *contracts.Run) (stages []contracts.StageSummary) {
	for at, stage := range run.Stages {
		summary := contracts.StageSummary{
			Kind: stage.Kind, Steps: run.StepNames(at), Started: stage.Started, Finished: stage.Finished,
			Rows: stage.Rows, Chunks: max(stage.Chunks, 0),
		}
		if stage.Follows != nil {
			summary.Chunks = stage.Ended()
		}
		stages = append(stages, summary)
	}
	return stages
}
