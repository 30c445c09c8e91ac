package subjects

import "github.com/dirigo/dirigo/internal/input/table"

// GateCounts are the numbers of events before and after a gate.
type GateCounts struct {
	Population string
	Subjects   []GateCount // in order of first appearance
}

// A GateCount is the number of one subject's events that meet the conditions, and of those that are in the gate.
type GateCount struct {
	Subject       string
	CohortValues  []string
	Before, After int
}

func (g *GateCounts) countExcluded() (count int) {
	if g == nil {
		return 0
	}
	for _, s := range g.Subjects {
		count += s.Before - s.After
	}
	return count
}

// applyGate counts the current row, and reports whether it is in the table's gate.
func (s *subjectBuilder) applyGate(t *table.Table) (bool, error) {
	isInside, err := t.IsInGate()
	s.countBeforeGate++
	if isInside {
		s.countAfterGate++
	}
	return isInside, err
}

func (r *reader) addGatedValue(t *table.Table, s *subjectBuilder, column int) error {
	isInside, err := s.applyGate(t)
	if !isInside {
		return err
	}
	return r.addValue(t, s, column)
}

// collectGateCounts sets r.data.Gate, and reports whether the gate excluded any event.
func (r *reader) collectGateCounts() bool {
	if r.layout.Gate == nil {
		return false
	}
	r.data.Gate = &GateCounts{Population: r.layout.Gate.GetName()}
	for _, s := range r.orderedSubjects {
		r.data.Gate.Subjects = append(r.data.Gate.Subjects,
			GateCount{s.name, r.data.Cohorts[s.cohortIndex].Values, s.countBeforeGate, s.countAfterGate})
	}
	return r.data.Gate.countExcluded() > 0
}
