/**
 * Decides what to time next, which rules to keep and what they gain. Each decision is a function of the journal, the
 * record of all times: nothing here reads a clock, starts a launch or touches a file.
 *
 * <p>{@link Search} asks for the times of forced algorithms, and {@link Proposer} fits rules to those times.
 * {@link RuleTrials} lists the calls that each rule can reach, {@link Judge} gives each rule a verdict from fresh
 * launches, and {@link Selection} keeps the rules that win. {@code docs/method.md} explains the ideas.
 *
 * <p>A <i>size</i> is a number of bytes. A <i>choice</i> is an algorithm with its parameters. A <i>shape</i> is a rank
 * count with the most ranks on a host, and a <i>series</i> is one collective in one shape, over all sizes. A
 * <i>workload</i> is a series in one calling style, and a <i>point</i> is a workload at one size. A <i>set</i> is a
 * folder of rules that a job can load, and a <i>block</i> is its rules for one collective and rank count.
 */
@NullMarked
package colltune.decide;

import org.jspecify.annotations.NullMarked;
