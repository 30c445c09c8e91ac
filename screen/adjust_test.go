package screen_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/screen"
)

// drawNormalSubject returns a subject with 200 normal values, and the attributes in pairs.
func drawNormalSubject(t *testing.T, rng *rand.Rand, mean, sd float64, pairs ...string) density.Subject {
	t.Helper()
	values := make([]float64, 200)
	for i := range values {
		values[i] = mean + sd*rng.NormFloat64()
	}
	sample, err := density.NewSample(values)
	if err != nil {
		t.Fatal(err)
	}
	attributes := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		attributes[pair[0]] = pair[1]
	}
	return density.Subject{Name: fmt.Sprint("s", rng.Uint32()), Attributes: attributes, Sample: sample}
}

func hasReferenceRole(s density.Subject) bool { return s.Attributes["role"] == "reference" }

func fitWithDesign(t *testing.T, subjects []density.Subject, design screen.Design) *screen.Result {
	t.Helper()
	result, err := screen.Fit(
		t.Context(),
		subjects,
		screen.Options{Reference: hasReferenceRole, NoDensities: true, Design: design},
	)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// computeAgeMean is a curve whose variance over ages 20 to 80 is 4 times the residual variance of 4.
func computeAgeMean(age float64) float64 { return 100 + 13.4*(age-20)*(age-20)/(60*60) }

func drawAgedSubject(t *testing.T, rng *rand.Rand, role string, age, deviate float64) density.Subject {
	t.Helper()
	return drawNormalSubject(t, rng, computeAgeMean(age)+2*deviate, 8*math.Exp(0.05*rng.NormFloat64()),
		"role", role, "age", strconv.FormatFloat(age, 'f', 2, 64))
}

func TestAgeAdjustmentKeepsLevelAndPower(t *testing.T) {
	for _, outlyingCount := range []int{0, 16} {
		rng := random.NewStream(1, "age")
		var falseAlarms, typicalCounts [3]float64
		var detectedCount, shiftedCount float64
		for range 8 {
			var subjects []density.Subject
			for i := range 80 {
				deviate := rng.NormFloat64()
				if i < outlyingCount {
					deviate += 8
				}
				subjects = append(subjects, drawAgedSubject(t, rng, "reference", 20+60*rng.Float64(), deviate))
			}
			for range 150 {
				subjects = append(subjects, drawAgedSubject(t, rng, "typical", 20+60*rng.Float64(), rng.NormFloat64()))
			}
			for i := range 20 {
				subjects = append(subjects, drawAgedSubject(t, rng, "shifted", 20+60*rng.Float64(), float64(i%2*10-5)))
			}
			for _, s := range fitWithDesign(t, subjects, screen.Design{Covariates: []string{"age"}}).Subjects[80:] {
				age, _ := strconv.ParseFloat(s.Attributes["age"], 64)
				third, alarm := min(int((age-20)/20), 2), 0.0
				if s.PValue <= 0.05 {
					alarm = 1
				}
				if s.Attributes["role"] == "typical" {
					falseAlarms[third], typicalCounts[third] = falseAlarms[third]+alarm, typicalCounts[third]+1
				} else {
					detectedCount, shiftedCount = detectedCount+alarm, shiftedCount+1
				}
			}
		}
		t.Logf("%d outlying references: false alarms %v of %v; detected %v of %v",
			outlyingCount, falseAlarms, typicalCounts, detectedCount, shiftedCount)
		for third, count := range typicalCounts {
			if falseAlarms[third]/count > 0.05+3*math.Sqrt(0.05*0.95/count) {
				t.Errorf("third %d has %v false alarms among %v subjects", third, falseAlarms[third], count)
			}
		}
		if detectedCount < 0.9*shiftedCount {
			t.Errorf("detected %v of %v shifted subjects, expected 90%%", detectedCount, shiftedCount)
		}
	}
}

func TestExpectationFollowsAgeAndNamesCaveats(t *testing.T) {
	rng := random.NewStream(1, "caveats")
	var subjects []density.Subject
	for i := range 61 {
		subjects = append(subjects, drawAgedSubject(t, rng, "reference", float64(20+i), rng.NormFloat64()))
	}
	for _, age := range []float64{25, 75, 81, 120, 50} {
		subjects = append(subjects, drawAgedSubject(t, rng, "new", age, 0))
	}
	subjects[65].Attributes["age"] = "NA"
	design := screen.Design{Covariates: []string{"age"}}
	result := fitWithDesign(t, subjects, design)
	for k, age := range []float64{25, 75} {
		s := result.Subjects[61+k]
		if s.Verdict != screen.Typical || math.Abs(s.Expected.Median-computeAgeMean(age)) > 2 ||
			s.Expected.Upper-s.Expected.Lower > 12 || !strings.Contains(s.Reason, fmt.Sprint("for age ", age)) {
			t.Errorf("age %v: %s, %q, %+v", age, s.Verdict, s.Reason, s.Expected)
		}
	}
	for k, reason := range []string{"age 81.00 is outside", "age 120.00 is outside", "age is missing"} {
		s := result.Subjects[63+k]
		if s.Verdict != screen.TooFewSubjects || !strings.Contains(s.Reason, reason) {
			t.Errorf("got %s, %q; expected the reason %q", s.Verdict, s.Reason, reason)
		}
	}
	slices.Reverse(subjects)
	for i, s := range slices.Backward(fitWithDesign(t, subjects, design).Subjects) {
		expected := result.Subjects[len(subjects)-1-i].PValue
		if math.Float64bits(s.PValue) != math.Float64bits(expected) {
			t.Errorf("%s has p = %v in reverse order, expected %v", s.Name, s.PValue, expected)
		}
	}
}

func TestControlsAnchorNewBatchOfSavedModel(t *testing.T) {
	rng := random.NewStream(1, "batches")
	drawBatch := func(role, batch string, count int, gain, shift float64) (subjects []density.Subject) {
		for range count {
			subjects = append(subjects,
				drawNormalSubject(t, rng, gain*(100+shift+2*rng.NormFloat64()), gain*8, "role", role, "batch", batch))
		}
		return subjects
	}
	known := drawBatch("new", "2", 3, 1.2, 0)
	fit := fitWithDesign(
		t,
		slices.Concat(known, drawBatch("reference", "1", 20, 1, 0), drawBatch("reference", "2", 20, 1.2, 0)),
		screen.Design{Covariates: []string{"batch"}},
	)
	var file bytes.Buffer
	if err := screen.Save(&file, fit.Model); err != nil {
		t.Fatal(err)
	}
	models, err := screen.Load(&file)
	if err != nil {
		t.Fatal(err)
	}
	subjects := slices.Concat(known, drawBatch("new", "4", 1, 1, 0), drawBatch("reference", "3", 1, 1.5, 30),
		drawBatch("new", "3", 1, 1.5, 20), drawBatch("reference", "3", 4, 1.5, 0), drawBatch("new", "3", 40, 1.5, 0))
	result, err := models[0].Score(t.Context(), subjects, screen.ScoreOptions{Controls: hasReferenceRole})
	if err != nil {
		t.Fatal(err)
	}
	for i := range known {
		if result.Subjects[i].PValue != fit.Subjects[i].PValue {
			t.Errorf("the saved model gives p = %v, expected %v", result.Subjects[i].PValue, fit.Subjects[i].PValue)
		}
	}
	unanchored := result.Subjects[3]
	if unanchored.Verdict != screen.TooFewSubjects || unanchored.Reason != "batch 4 has no control sample" {
		t.Errorf("without a control: %s, %q", unanchored.Verdict, unanchored.Reason)
	}
	for i, s := range result.Subjects[4:] {
		if (s.Verdict == screen.Unusual) != (i < 2) || s.Verdict == screen.TooFewSubjects {
			t.Errorf("subject %d of the new batch: %s, p = %v, %q", i, s.Verdict, s.PValue, s.Reason)
		}
	}
}

func TestBatchesOfTwoKeepLevel(t *testing.T) {
	const cohortCount, batchCount, newCount = 5, 30, 150
	rng, falseAlarmCount := random.NewStream(1, "small batches"), 0.0
	for range cohortCount {
		var subjects []density.Subject
		for i := range 2*batchCount + newCount {
			role, gain := "new", 1+0.02*float64(i%batchCount)
			if i < 2*batchCount {
				role = "reference"
			}
			subjects = append(subjects, drawNormalSubject(
				t, rng, gain*(100+2*rng.NormFloat64()), gain*5, "role", role, "batch", strconv.Itoa(i%batchCount),
			))
		}
		for _, s := range fitWithDesign(t, subjects, screen.Design{Covariates: []string{"batch"}}).Subjects[2*batchCount:] {
			if !(s.PValue > 0.05) {
				falseAlarmCount++
			}
		}
	}
	// A batch's subjects share its error, so the batches are the independent trials.
	rate := falseAlarmCount / (cohortCount * newCount)
	if rate > 0.05+3*math.Sqrt(0.05*0.95/(cohortCount*batchCount)) {
		t.Errorf("%v of the typical subjects have p <= 0.05", rate)
	}
}

func TestReplicatesCountOnce(t *testing.T) {
	rng := random.NewStream(1, "replicates")
	var subjects []density.Subject
	addDonor := func(name string, count int, mean float64) {
		for range count {
			subjects = append(subjects, drawNormalSubject(t, rng, mean, 8, "role", "reference", "donor", name))
		}
	}
	addDonor("outlying", 40, 125) // a majority of the tubes
	for donor := range 15 {
		addDonor(strconv.Itoa(donor), 2, 100+2*rng.NormFloat64())
	}
	design := screen.Design{Unit: "donor"}
	result := fitWithDesign(t, subjects, design)
	for i, s := range result.Subjects {
		if (s.Verdict == screen.Unusual) != (i < 40) {
			t.Errorf("a tube of donor %s is %s, with p = %v", s.Attributes["donor"], s.Verdict, s.PValue)
		}
	}
	// An exact copy of a tube is tested as that tube is: without its donor.
	for _, original := range subjects[40:42] {
		original.Attributes = map[string]string{"donor": "0"}
		subjects = append(subjects, original)
	}
	result = fitWithDesign(t, subjects, design)
	for i, own := range result.Subjects[70:] {
		expected := result.Subjects[40+i]
		if own.PValue != expected.PValue || own.Z != expected.Z {
			t.Errorf(
				"the copy has p = %v and z = %v, expected %v and %v",
				own.PValue,
				own.Z,
				expected.PValue,
				expected.Z,
			)
		}
	}
	for _, s := range fitWithDesign(t, subjects[38:44], design).Subjects {
		if s.Verdict != screen.TooFewSubjects {
			t.Errorf("among 3 donors, a tube of donor %s is %s", s.Attributes["donor"], s.Verdict)
		}
	}
}

func TestInvalidDesignsAreNamed(t *testing.T) {
	rng := random.NewStream(1, "invalid")
	var subjects []density.Subject
	for i := range 8 {
		subjects = append(subjects, drawNormalSubject(t, rng, 100, 8, "id", fmt.Sprint("x", i), "blank", ""))
	}
	for covariates, expected := range map[string]string{
		"age": `attribute "age"`, "id": "a level needs 2 references", "s(id)": "2 distinct numbers",
		"blank": `"blank" is missing`, "id,factor(id)": "listed twice",
	} {
		design := screen.Design{Covariates: strings.Split(covariates, ",")}
		_, err := screen.Fit(t.Context(), subjects, screen.Options{NoDensities: true, Design: design})
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got error %v, expected %q", covariates, err, expected)
		}
	}
}
