// Package popgen estimates allele frequencies and population differentiation from allele counts, and tests for
// selection.
//
// A [Locus] holds the gene copies counted in each sample.
//
//   - [Neutrality] gives the Ewens-Watterson and Slatkin tests for each locus and sample.
//   - [Selection] gives the posterior of σ in a Dirichlet tilted by exp(σH) or 1 + σH, where H
//     is the homozygosity, and a Bayes factor against neutrality.
//   - [FromGenotypes] turns counts of individuals by genotype into gene copies.
//   - [Phenotypes] are classes within which dominance hides the genotype, such as ABO blood groups.
//     [HiddenFrequencies] gives the posterior of the allele frequencies behind them.
//
// A negative Fnd or σ means frequencies more even than neutrality predicts, as balancing selection
// makes them. A bottleneck or admixture does the same, at every locus.
package popgen
