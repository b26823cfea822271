@import colltune.report.RuleText
@param String title
@param java.util.List<colltune.store.Summary.Rule> rules
@if(!rules.isEmpty())
<h2>${title}</h2>
@template.table(label = title, rows = RuleText.overview(rules).rows())
@if(rules.size() > RuleText.MOST_LINES)
<details>
  <summary>All ${rules.size()} rules</summary>
  @template.table(label = title, rows = RuleText.table(rules).rows())
</details>
@endif
@endif
