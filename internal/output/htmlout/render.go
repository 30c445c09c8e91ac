package htmlout

import (
	"context"
	"crypto/sha256"
	_ "embed" // for go:embed
	"encoding/base64"
	"encoding/json"
	"html"
	"html/template"
	"io"
	"strings"

	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/render"
	"github.com/dirigo/dirigo/internal/parallel"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// initialRowCount is the number of rows that a table shows until "Show all" is clicked. It keeps sorting fast.
const initialRowCount = 100

// WriteHTML writes the page. Its Content-Security-Policy permits only the embedded script, and no request.
func (d *Document) WriteHTML(ctx context.Context, w io.Writer) error {
	code := strings.ReplaceAll(pageScript, "\r\n", "\n") // a browser normalizes line endings before hashing
	scriptHash := sha256.Sum256([]byte(code))
	t, err := template.New("page").Funcs(template.FuncMap{
		"escapeControls": display.EscapeControls,
		"renderFigure":   renderFigure,
		"newTableView":   newTableView,
		"renderDetails":  func(t *Table) (*rowDetails, error) { return t.renderDetails(ctx, d.Threads) },
		"getPolicy": func() string {
			return "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(
				scriptHash[:],
			) + "'"
		},
		"getStyle":           func() template.CSS { return template.CSS(render.FormatPaletteCSS() + pageStyle) },
		"getScript":          func() template.JS { return template.JS(code) },
		"getInitialRowCount": func() int { return initialRowCount },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, d)
}

func renderFigure(f figure.Figure) template.HTML {
	if f.Panels == nil {
		return ""
	}
	return template.HTML(strings.Join(render.FormatHTML(&f), ""))
}

// rowDetails holds the rows' figures. JSON encodes each as a list of indices into deduplicated HTML fragments.
type rowDetails struct {
	InitialHTML template.HTML
	InitialRow  int // the 1-based row of the initial figure
	JSON        template.JS
}

func (t *Table) renderDetails(ctx context.Context, threads int) (*rowDetails, error) {
	if t == nil || len(t.DetailRows) == 0 {
		return nil, nil
	}
	rendered := make([][]string, len(t.DetailRows))
	err := parallel.RunTasks(ctx, threads, len(rendered), func(_, k int) error {
		f, text := t.DrawDetail(t.DetailRows[k])
		rendered[k] = append(
			render.FormatHTML(&f),
			`<p class="finding">`+html.EscapeString(display.EscapeControls(text))+"</p>",
		)
		return nil
	})
	if err != nil {
		return nil, err
	}
	var data struct {
		Fragments []string      `json:"fragments"`
		Rows      map[int][]int `json:"rows"`
	}
	data.Rows = map[int][]int{}
	fragmentIndices := map[string]int{}
	for k, fragments := range rendered {
		indices := make([]int, len(fragments))
		for j, fragment := range fragments {
			if _, ok := fragmentIndices[fragment]; !ok {
				fragmentIndices[fragment] = len(data.Fragments)
				data.Fragments = append(data.Fragments, fragment)
			}
			indices[j] = fragmentIndices[fragment]
		}
		data.Rows[t.DetailRows[k]+1] = indices
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // user text is already escaped, so every < begins a generated tag
	err = encoder.Encode(data)
	return &rowDetails{
		template.HTML(strings.Join(rendered[0], "")),
		t.DetailRows[0] + 1,
		template.JS(text.String()),
	}, err
}
