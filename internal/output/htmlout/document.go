// Package htmlout lays out an analysis result as a [Document], which is written as one self-contained
// HTML page or supplies its figures for separate files.
package htmlout

import (
	"fmt"
	"slices"

	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/tabular"
)

// MaxPlottedFits is the largest number of fits that get figures.
const MaxPlottedFits = 50

// maxRows is the largest number of rows in a table.
const maxRows = 5000

const notConvergedWarning = "The sampler has not converged: this figure is not to be relied on."

// A RunInfo records what is needed to reproduce a result.
type RunInfo struct {
	Version, Command string
	Seed             uint64
	Threads          int
}

// A Document is a report. All its strings are plain text.
type Document struct {
	RunInfo
	Title           string
	Headline        string // needed only when there are several parts
	Parts           []Part
	CrossFitSection Section // compares the parts
	Warnings        []string
	Methods         string
	References      []string
}

// A Part is one fit.
type Part struct {
	Title       string // needed only when there are several parts
	Headline    string
	Findings    []string // the details of the conclusion
	Warning     string   // why the part is unreliable, if it is; printed on each figure file
	LeadSection Section  // precedes the overview, and has no title
	Overview    figure.Figure
	Table       *Table
	Sections    []Section
	// FileFigures are written only as files; the page shows their content through Table.DrawDetail.
	FileFigures []func() figure.Figure
}

// A Section is notes, a table and figures under a heading. A figure with no panel is omitted.
type Section struct {
	Title   string
	Notes   []string
	Table   *Table
	Figures []figure.Figure
}

// truncateTable truncates the table to maxRows rows, and adds a note if it does.
func (s *Section) truncateTable() {
	rowCount := len(s.Table.Rows)
	if rowCount > maxRows {
		s.Table.Rows = s.Table.Rows[:maxRows]
		s.Notes = append(
			s.Notes,
			fmt.Sprintf("These are the first %d of %d rows; --csv gives them all.", maxRows, rowCount),
		)
	}
}

// A Table is sortable and searchable. Selecting a row highlights its marks and shows its detail figure.
type Table struct {
	tabular.Table
	RowNoun   string // the plural noun for the rows
	RowOrder  []int  // the indices of the rows to show, in their initial order; nil means all
	IsGrid    bool   // it has shaded cells, and stands beside the detail figure
	Caption   string
	IsFlagged func(row int) bool
	// DrawDetail returns a row's own figure and a line of text, for the rows in DetailRows. It may be
	// called from several goroutines.
	DrawDetail func(row int) (figure.Figure, string)
	DetailRows []int
}

// ListFigures returns a constructor for each figure. With several parts, a figure's name is prefixed by the
// number of its part, and its title by the part's title.
func (d *Document) ListFigures() (figures []func() figure.Figure) {
	for k := range d.Parts {
		part := &d.Parts[k]
		addFigure := func(newFigure func() figure.Figure) {
			figures = append(figures, func() figure.Figure {
				f := newFigure()
				f.Warning = part.Warning
				if len(d.Parts) > 1 {
					f.Name = fmt.Sprintf("fit-%0*d-%s", len(fmt.Sprint(len(d.Parts))), k+1, f.Name)
					f.Title = part.Title + ": " + f.Title
				}
				return f
			})
		}
		pageFigures := append(slices.Clone(part.LeadSection.Figures), part.Overview)
		for _, section := range part.Sections {
			pageFigures = append(pageFigures, section.Figures...)
		}
		for _, f := range pageFigures {
			if f.Panels != nil {
				addFigure(func() figure.Figure { return f })
			}
		}
		for _, newFigure := range part.FileFigures {
			addFigure(newFigure)
		}
	}
	for _, f := range d.CrossFitSection.Figures {
		if f.Panels != nil {
			figures = append(figures, func() figure.Figure { return f })
		}
	}
	return figures
}
