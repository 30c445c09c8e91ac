package gating

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// A compensation maps the row vector of detector values to that of fluorochrome values.
type compensation struct {
	fluorochromes, detectors []nameElement
	weights                  *mat.Dense // detectors × fluorochromes
}

func newCompensation(element *matrixElement) (*compensation, error) {
	rowCount, columnCount := len(element.Fluorochromes), len(element.Detectors)
	if rowCount < 1 || rowCount > columnCount || columnCount > maxMatrixSize {
		return nil, fmt.Errorf("%d fluorochromes and %d detectors; expected 1 <= fluorochromes <= detectors <= %d",
			rowCount, columnCount, maxMatrixSize)
	}
	for _, names := range [][]nameElement{element.Fluorochromes, element.Detectors} {
		for i, name := range names {
			if slices.Contains(names[:i], name) {
				return nil, fmt.Errorf("duplicate fcs-dimension %s", raw.QuoteText(name.Name))
			}
		}
	}
	if element.IsInverted {
		rowCount, columnCount = columnCount, rowCount
	}
	matrix, err := parseMatrix("spectrum", element.Rows, rowCount, columnCount)
	if err == nil && !element.IsInverted {
		matrix, err = computePseudoinverse(matrix)
	}
	return &compensation{element.Fluorochromes, element.Detectors, matrix}, err
}

func parseMatrix(rowName string, rows []rowElement, rowCount, columnCount int) (*mat.Dense, error) {
	if len(rows) != rowCount {
		return nil, fmt.Errorf("the matrix has %d rows; expected %d", len(rows), rowCount)
	}
	var parser numberParser
	var values []float64
	for _, row := range rows {
		values = append(
			values,
			parser.parseVector(rowName, slices.Concat(row.Entries, row.Coefficients), columnCount)...)
	}
	if parser.err != nil {
		return nil, parser.err
	}
	return mat.NewDense(rowCount, columnCount, values), nil
}

// computePseudoinverse returns the minimum-norm X with matrix·X = I. For a spectrum matrix with more detectors than
// fluorochromes, multiplication by X is ordinary least squares unmixing.
func computePseudoinverse(matrix mat.Matrix) (*mat.Dense, error) {
	rowCount, _ := matrix.Dims()
	identity := mat.NewDiagDense(rowCount, slices.Repeat([]float64{1}, rowCount))
	var inverse mat.Dense
	if inverse.Solve(matrix, identity) != nil || !(mat.Norm(matrix, 1)*mat.Norm(&inverse, 1) < maxConditionNumber) {
		return nil, errors.New("the matrix has linearly dependent rows, so it has no inverse")
	}
	return &inverse, nil
}

// findOutputIndex returns the column of weights for a dimension's name, or -1 if the matrix does not involve it.
// In a square matrix, a detector's name denotes the fluorochrome with the same index.
func (c *compensation) findOutputIndex(name string) (int, error) {
	index := slices.Index(c.fluorochromes, nameElement{name})
	if index >= 0 {
		return index, nil
	}
	index = slices.Index(c.detectors, nameElement{name})
	if index >= 0 && len(c.detectors) != len(c.fluorochromes) {
		return 0, newUnknownNameError("fluorochrome", name, c.listFluorochromes())
	}
	return index, nil
}

func (c *compensation) listFluorochromes() []string {
	names := make([]string, len(c.fluorochromes))
	for i, fluorochrome := range c.fluorochromes {
		names[i] = fluorochrome.Name
	}
	return names
}
