// Package truncated implements Dirichlet distributions truncated to a box or to descending order.
package truncated
