@import colltune.model.Texts
@import colltune.report.RangeText
@param String set
@param java.util.List<colltune.store.Summary.Rule> rules
@if(!rules.isEmpty())
<details class="rules" open="${rules.size() <= 20}"><summary>${set} ${Texts.count(rules.size(), "rule")}</summary>
<div class="scroll" tabindex="0" role="region" aria-label="${set}">
<table class="lined">
  <tr><th>rule</th><th>collective</th><th>ranks</th><th>sizes</th><th>runs</th></tr>
  @for(var rule : rules)
  <tr><td>${rule.number()}</td><td>${rule.calls()}</td><td>${RangeText.ranks(rule.fromRanks(), rule.toRanks())}</td><td>${RangeText.sizes(rule.from(), rule.to())}</td><td>${rule.choice()}</td></tr>
  @endfor
</table>
</div>
</details>
@endif
