@import colltune.model.Texts
@import colltune.report.ComparisonText
@param colltune.report.ComparisonPage page
!{var comparison = page.comparison();}
@template.layout(title = "colltune: comparison of " + comparison.a().name() + " and " + comparison.b().name(), body = @`
<p class="kicker">colltune comparison</p>
<h1>${ComparisonText.headline(comparison)}</h1>
<p class="lead value">A: ${ComparisonText.side(comparison.a())}</p>
<p class="lead value">B: ${ComparisonText.side(comparison.b())}</p>
<ul>
  @for(String line : ComparisonText.details(comparison))
  <li>${line}</li>
  @endfor
</ul>
@if(!comparison.ranges().isEmpty())
<h2>Where they differ</h2>
@template.table(label = "Where they differ", rows = ComparisonText.rows(comparison))
@endif
@if(comparison.next().isPresent())
@template.deploy(label = ComparisonText.TO_SETTLE, line = comparison.next().get())
@endif
<div class="grid">
  @for(var chart : page.charts())
  <section>@template.chart(chart = chart)</section>
  @endfor
</div>
@if(!comparison.pairs().isEmpty())
<h2>Runs</h2>
<pre>${page.command()}</pre>
<table>
  <tr><th>A</th><th>B</th><th>speed-up</th></tr>
  @for(var pair : comparison.pairs())
  <tr><td>${Texts.time(1e6 * pair.a())}</td><td>${Texts.time(1e6 * pair.b())}</td><td>${Texts.factor(pair.a() / pair.b())}</td></tr>
  @endfor
</table>
@endif
@for(var side : java.util.List.of(comparison.a(), comparison.b()))
@if(!side.parameters().isEmpty())
<h2>Parameters of ${side.name()}</h2>
<table>
  @for(var parameter : side.parameters().entrySet())
  <tr><td>${parameter.getKey()}</td><td class="value">${parameter.getValue()}</td></tr>
  @endfor
</table>
@endif
@endfor
`)
