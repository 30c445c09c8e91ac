// Package constants holds every statistical constant of the outlier test, by stage, with its reason.
// Lengths are on the working scale unless a unit is given. A Max…Iterations cap is a safeguard: its
// loop stops on the tolerance declared with it.
package constants

// Histograms.
const (
	MinValueCount = 5 // a smaller sample cannot show both a location and a spread

	GridEdgeCount   = 44     // asinh-spaced edges: several cells per SD near the median
	GridScale       = 2      // in SDs; the spacing is even within it and geometric beyond it
	GridHalfWidth   = 4.5    // in SDs; empty cells beside the values are evidence too
	GridOffset      = 0.4142 // in cells; irrational, so that edges miss round values
	MinSpreadRatio  = 0.125  // of the within-subject SD; a constant sample still needs a grid
	QuantileEdges   = 20     // a cell with over 1/20 of the values is split, to resolve narrow modes
	MinQuantileStep = 5      // in values; smaller cells would only resolve noise

	// A scale is bounded when many subjects have values at one extreme level and none passes it.
	MinEndSubjectShare = 0.25 // fewer subjects could share an extreme by chance
	MinEndSubjectCount = 2    // one subject always reaches the extreme
	MinEndValueShare   = 0.02 // the level must hold a visible share of the values

	TurnbullPseudoShare   = 1e-6 // of n, per cell; EM cannot leave a count of 0
	TurnbullTolerance     = 1e-4 // change of a cell's share; below the sampling error at MaxSaturation
	MaxTurnbullIterations = 200

	MedianRangeTail = 0.025 // the reference range is the conventional central 95%
)

// GetQuantileLevels returns the levels that summarize a subject. They are slightly above the round
// levels, so that none falls exactly between two values of a sample.
func GetQuantileLevels() [9]float64 {
	return [...]float64{0.01001, 0.05001, 0.10001, 0.25001, 0.50001, 0.75001, 0.90001, 0.95001, 0.99001}
}

// The template: the normal mixture that the aligned subjects share.
const (
	MaxComponents = 7 // describes three skewed modes; the cost is cubic in it

	// The contamination component is a t₂ distribution, so that one remote value has bounded influence.
	ContaminationScale        = 2.5  // in subject SDs; wider than any normal component
	InitialContaminationShare = 0.01 // a typical rate of gross errors
	ContaminationPseudoCount  = 0.5  // Jeffreys' prior; keeps the share positive in a clean cohort
	ContaminationFloor        = 1e-3 // added to a starting share, which EM could not raise from 0

	PooledBinCount      = 160 // bins are then narrower than any component
	PooledGridScale     = 1.5 // in subject SDs; bins are even in asinh(u/1.5)
	PooledGridHalfWidth = 2.8 // in asinh units, which is 12 SDs
	MaxPooledCount      = 200 // per subject; more would add components for that subject alone

	PenaltyCountOffset     = 3    // a component costs log(n + 3), 2/3 of BIC's, and over 1 at any n
	ComponentLookahead     = 2    // two further components can pay where one does not
	SplitComponentRatio    = 0.7  // offset and SD of the halves, in SDs; preserves the variance
	DefaultComponentWeight = 0.05 // with DefaultComponentSD, a tail component when no bins are in excess
	DefaultComponentSD     = 2
	WindowWidthInSDs       = 3    // a component that starts on a window of bins covers most of it
	WidthPriorCount        = 5    // in values; shrinks SDs together, so that none collapses
	MinComponentSDRatio    = 0.03 // of hypot(PooledGridScale, mean), which is about one bin

	// Change of log-likelihood per EM step, as a fraction of the penalty for one component.
	TemplateScreeningTolerance = 0.02  // only has to rank two starting points
	TemplateTolerance          = 0.002 // the remaining gain cannot pay for a component
	MaxTemplateIterations      = 100
)

// GetExcessWindowSizes returns the widths, in bins, of the windows searched for a new component:
// a narrow, a medium and a broad mode.
func GetExcessWindowSizes() [3]int { return [...]int{4, 10, 24} }

// Prior between-subject SDs of the effects. They describe a homogeneous cohort, because data show
// more variation far more easily than less.
const (
	ShiftPriorSD         = 0.4  // in component SDs
	ScalePriorSD         = 0.07 // log scale
	ContaminationPriorSD = 0.4  // log weight
	WeightPriorSD        = 0.1  // log weight
	LocationPriorSD      = 0.07 // in that component's SDs
	WidthPriorSD         = 0.04 // log SD, of each component and of all together

	VariancePriorCount   = 1.5 // in subjects; weak, but defines the variances for one subject
	CovariancePriorCount = 20  // in subjects; about the dimension, below which correlations are noise
	MaxVarianceRatio     = 5   // per Fellner-Schall step, which can overshoot
	MaxVariance          = 100 // the working scale has unit variance, so more is divergence
)

// Prior SDs of the population mean about the template. The effects are redundant (a shift equals a
// move of every component), so the mean is not identified without them.
const (
	MeanShiftPriorSD    = 3     // in subject SDs; nearly flat
	MeanWeightPriorSD   = 0.27  // log weight
	MeanLocationPriorSD = 0.18  // in that component's SDs
	MeanWidthPriorSD    = 0.126 // log SD
	// The rate of the gamma prior on the contamination share; its pseudo-count then stops at 5%.
	ContaminationPriorRate = 10
	MaxMeanStep            = 1   // per effect; the linearization does not hold further
	ReversalDamping        = 0.5 // of a step that reverses the previous one; lands in the middle of a 2-cycle
)

// Training.
const (
	// Largest change per iteration: of a log variance, or of the mean in one subject's marginal SDs.
	AlignmentTolerance    = 0.3  // the fit only has to align the subjects for the next template
	TrainingTolerance     = 0.08 // below the sampling error of a variance from 240 subjects
	MaxTrainingIterations = 20

	TemplateRoundTolerance = 0.1 // RMS change of alignment, in subject SDs; widens the template by 0.5%
	MaxTemplateRounds      = 3

	CovarianceTolerance     = 0.03 // change of an entry, relative to its SDs; below its sampling error
	MaxCovarianceIterations = 10
)

// Saturation: no mixture is exact, so n values count as 1/(1/n + 1/saturation) independent ones.
const (
	InitialSaturation = 200  // near the geometric middle of the range
	MinSaturation     = 10   // even a poor template shows location and spread
	MaxSaturation     = 5000 // real instruments drift by more than such a sample's standard error
	CeilingRatio      = 4    // references cannot validate detail below half their standard error
	CeilingLevel      = 0.9  // the quantile of the references' n that the ratio multiplies

	MinExpectedCount   = 6  // per merged cell, for the χ² approximation
	MaxMergedCellCount = 40 // keeps the statistic's df comparable across n
	MinResidualFreedom = 6  // with fewer df the df correction dominates the statistic
	MaxDispersionRatio = 4  // bounds one subject's influence

	SaturationTolerance     = 0.01 // relative change of 1/saturation
	MaxSaturationIterations = 20
)

// One subject's posterior mode.
const (
	ScoringTolerance     = 0.01 // predicted gain in log posterior; 1% of a Bayes factor
	MaxScoringIterations = 25
	MaxTrainingSteps     = 8   // per subject and E-step; the next E-step resumes from there
	MaxScoringStep       = 1.5 // per effect; the quadratic approximation does not hold further

	ArmijoFraction    = 0.1 // of the predicted gain, for a step to be accepted
	MinBacktrackRatio = 0.1 // the usual safeguards of quadratic interpolation
	MaxBacktrackRatio = 0.5
	MaxBacktracks     = 6

	ModeTolerance = 0.05 // modes closer in log posterior are equal, and the first is kept

	MinAlignmentRatio = 0.03 // bounds on the starting scale, for constant and for remote samples
	MaxAlignmentRatio = 30

	BisectionTolerance     = 1e-3 // in SDs; the quantile is only a starting point
	MaxBisectionIterations = 60
)

// Prior probabilities of the alternatives. They sum to 1, and favor departures common in practice:
// a shift, a wider spread, and an extra population in a tail.
const (
	ShiftPrior              = 0.12 // in each direction
	WiderPrior              = 0.1
	NarrowerPrior           = 0.04
	WeightPrior             = 0.03 // in each direction
	ComponentsWiderPrior    = 0.04
	ComponentsNarrowerPrior = 0.01
	ShapePrior              = 0.03
	SplitPrior              = 0.07
	ExtraTailPrior          = 0.11 // in each tail
	ExtraMiddlePrior        = 0.06
	ShiftAndScalePrior      = 0.1
	AllEffectsPrior         = 0.03
)

// Bayes factors for changes of the effects.
const (
	RefitThreshold      = 1.5   // a larger score statistic is replaced by the likelihood ratio's root
	MinInformationRatio = 1e-6  // of the prior precision; below it the data do not show a direction
	RelaxedFraction     = 0.999 // of the precision removed along a direction; the rest keeps it definite
	JointVarianceRatio  = 16    // a joint alternative adds 4 between-subject SDs to each effect
	ExtraFreedom        = 30    // added to the t df, since calibration allows for few references again
	MinLogFactor        = -30   // a smaller factor cannot affect the weighted sum
)

// GetEffectSizes returns the equally likely means of a z statistic under an alternative: from barely
// detectable to obvious. The last is raised to z, so that the log factor keeps growing as z²/2.
func GetEffectSizes() [4]float64 { return [...]float64{2, 3, 4, 6} }

// Bayes factors for an extra population and for a split.
const (
	MinWindowMass = 0.01 // a candidate with less mass in the observation window is no evidence

	MaxExtraShare         = 0.3  // a larger population is a split or a shift
	ExtraSearchHalfWidth  = 5    // in SDs; extended to the most remote value
	MinExtraWidthRatio    = 0.4  // of the usual component SD; narrower candidates fit noise
	MinExtraSDRatio       = 0.1  // of the subject's SD; bounds the number of candidates
	ExtraSpacing          = 1.25 // in candidate SDs; neighbors overlap
	ExtraWideningStart    = 3    // in SDs; beyond it candidates widen, so that few reach any value
	ExtraWideningRate     = 0.25 // candidate SD per unit of further distance
	ExtraLocationPriorSDs = 4    // scale of the Cauchy prior on the location
	ExtraTailLevel        = 0.05 // a population beyond this quantile is in a tail

	ExtraRefitThreshold = 2    // above this log factor one Newton step understates the gain
	ExtraRefitPenalty   = 6    // the log of the number of populations that a full fit selects from
	MaxRefitShare       = 0.5  // the extra population is the minority
	MinRefitWidthRatio  = 0.5  // of the starting SD; prevents collapse on tied values
	RefitLocationCount  = 0.1  // in values; defines the mean of an empty population
	RefitScoringSteps   = 2    // per M-step; generalized EM needs only an improvement
	RefitTolerance      = 0.01 // change of log posterior, relative to 1 + the gain
	MaxRefitIterations  = 20
	MaxSplitShare       = 0.97 // the remainder keeps every cell's probability positive
)

// GetShareSizes returns the equally likely shares of a mixed-in distribution, in standard errors.
func GetShareSizes() [3]float64 { return [...]float64{2, 3.5, 5.5} }

// GetSplitWidthRatios returns the SDs of a split's halves over the whole's; both give two modes.
func GetSplitWidthRatios() [2]float64 { return [...]float64{0.4, 0.55} }

// GetSplitShares returns the lower half's shares; a less even split is an extra population.
func GetSplitShares() [3]float64 { return [...]float64{0.3, 0.5, 0.7} }

// Who can be tested.
const (
	// MinPeerCount is the fewest subjects that can be tested against each other without masking.
	MinPeerCount = 5
	// MinReferenceCount is the fewest references that show how subjects vary.
	MinReferenceCount = 2
	// A subject is not called typical with fewer values than both SufficientCount and the references'
	// median count over MaxCountRatio: such a sample can miss a departure that theirs would show.
	SufficientCount, MaxCountRatio = 100, 20
)

// The summary tests, of location and of spread.
const (
	// SummaryLevelCount is the number of evenly spaced quantiles from which a summary is computed.
	SummaryLevelCount = 40
	// LocationTrim and SpreadTrim are the shares of values ignored at each end. Trimming resists
	// stray values; more of it makes a summary jump when a quantile passes from one mode to another.
	LocationTrim, SpreadTrim = 0.1, 0.025
	// SpreadOffset, in within-subject SDs, keeps the spread of a constant subject positive.
	SpreadOffset = 0.05
	// LocationNoise (in spreads) and SpreadNoise (relative) are a summary's standard error times √n:
	// the values for normal data, 1.03 and 0.8, rounded up for heavier tails.
	LocationNoise, SpreadNoise = 1.1, 1.0
	// MaxTiedShare is the share of references with equal quartiles at which the summary tests are
	// omitted: the summaries then pile up at one value, and no Student distribution describes them.
	MaxTiedShare = 0.25
	// BoxCoxPowerCount powers from 0 to 1 are averaged over, as the scale on which a summary is
	// normal between subjects is unknown.
	BoxCoxPowerCount = 5
	// MaxDegreesOfFreedom keeps the tails heavier than a normal's, however many references there are.
	MaxDegreesOfFreedom = 60
	// A reference's weight in a summary test falls linearly from 1 to 0 between these normal
	// deviates. It must reach 0, or distant references would inflate the SD until readmitted.
	FullWeightDeviate, ZeroWeightDeviate = 2.8, 3.5
)

// The calibration of the Bayes factors.
const (
	// CompressionScale is the log Bayes factor beyond which a score grows logarithmically. The log
	// factors of real cohorts have Pareto tails, which this makes exponential.
	CompressionScale = 7
	// The exponential tail is fitted to the top TailShare of m references, but at most to
	// TailRootFactor × √m, so that it moves outwards as the references allow.
	TailShare, TailRootFactor = 0.25, 2
	// ModelMeanExcess is the mean positive score of subjects that follow the mixed model.
	ModelMeanExcess = 0.8
	// The prior of a family's tail is worth TailPriorCount references. ModelMeanExcess is worth
	// SpacingPriorCount references where the cohort's own mean excess is estimated.
	TailPriorCount, SpacingPriorCount = 6, 2
	// The families share their tail up to SharedTailRatio times the references' highest score, so that
	// references that are odd in one family cannot mask a gross departure in another.
	SharedTailRatio = 1.5
	// A reference that is gross in location or spread leaves the scores' null distributions as its
	// summary p-value falls between these two, where it is flagged in a cohort of any usual size.
	FullWeightSummaryPValue, ZeroWeightSummaryPValue = 1e-6, 1e-7
	// A reference whose score is GrossScore above the median's, a Bayes factor of e⁵⁰, starts to lose its
	// weight with or without a gap below it. It has none GrossScoreWidth further up.
	GrossScore, GrossScoreWidth = 15, 5
	// A block of high scores starts to lose its weight when the gap below it is significant at a level,
	// and has none at level/BlockLevelRatio. A gap in one family alone must be clearer than one in the
	// highest scores, since references that are odd in other families are a sign of heavy tails.
	JointBlockLevel, FamilyBlockLevel, BlockLevelRatio = 0.03, 0.003, 5
	// The p-value of a block of j scores is multiplied by at least j³/BlockSizeDivisor. A spacing grows
	// with j, so a small gap deep in a heavy tail would otherwise be significant.
	BlockSizeDivisor = 3
	// A gap is compared with at least MinLowerSpacingCount spacings below it, and with those above it.
	// The latter are capped at MaxBlockSpacing, so that the outliers need not be alike.
	MinLowerSpacingCount, MaxBlockSpacing = 8, 8
	// References whose effective n differs by StratumRatio are calibrated apart, since a large sample
	// shows misfit that a small one cannot, if each stratum then has MinStratumSize references.
	StratumRatio, MinStratumSize = 4.01, 10
)

// The combination of the tests.
const (
	// The weights of the four families of alternatives sum to 1. The two tails share one third.
	LocationScaleWeight, ShapeWeight, TailWeight = 1.0 / 3, 1.0 / 3, 1.0 / 6
	// The Bayes factors have BayesFactorWeight in the final p-value. Each summary test adds SummaryWeight,
	// fading out as its p-value rises past SummaryFadePValue: the Bayes factors rank moderate departures
	// better, and the summary tests are there for gross ones.
	BayesFactorWeight, SummaryWeight, SummaryFadePValue = 0.75, 0.25, 3e-4
)

// The forward search.
const (
	// MaxTrainingCount bounds the references that the mixed model is fitted to. The rest calibrate it.
	MaxTrainingCount = 240
	// A reference's weight in the mixed model falls from 1 to 0 between these scores. About 2% of the
	// subjects that follow the model exceed the middle one.
	FullWeightScore, ZeroWeightScore = 2, 4
	// FoldCount is the number of cross-validation folds, and LargeCohortFoldCount that above
	// LargeCohortSize references, where leaving out a quarter changes the model little.
	FoldCount, LargeCohortFoldCount, LargeCohortSize = 8, 4, 60
	// InitialShare of the references start the search. It is below a half, so that it holds none of a
	// large outlying minority.
	InitialShare = 1.0 / 3
	// They are chosen by their shares of values in windows of these two widths, out
	// to WindowRange, in pooled SDs and in each subject's own.
	NarrowWindowWidth, WideWindowWidth, WindowRange = 0.3, 1, 4
	// WeightTolerance ends the iteration of a test's weights, and TrainingWeightTolerance the refitting
	// of the mixed model. The two counts are safeguards against cycles.
	WeightTolerance, TrainingWeightTolerance = 1e-4, 0.01
	// A large cohort has one more fit, with the last weights, so its tolerance can be wider.
	LargeCohortWeightTolerance             = 0.05
	MaxWeightIterations, MaxTrainingRounds = 200, 6
)

// Subgroups.
const (
	// SubgroupGapPValue is the two-sided p-value that a gap must reach, as a Student deviate in units
	// of the pooled SD within the groups.
	SubgroupGapPValue = 0.001
	// MaxSubgroupCuts bounds the gaps considered. Isolated subjects use up cuts too.
	MaxSubgroupCuts = 8
	// A subgroup has at least 2 subjects, and MinSubgroupShare of all. Fewer are individual outliers.
	MinSubgroupShare = 0.1
)

// Reasons and minimum effects. These do not change any p-value.
const (
	// ReportedSpreadRatio is the ratio of interdecile ranges at which a reason names the spread.
	ReportedSpreadRatio = 1.4
	// PopulationExcessRatio is how many times its expected share a range must hold to be a population.
	PopulationExcessRatio = 2
	// TailEffectDeviations is how many between-subject SDs a quantile beyond the deciles must differ by
	// to count towards a minimum effect, as such quantiles are noisy.
	TailEffectDeviations = 3
)
