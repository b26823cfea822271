@import colltune.model.Texts
@import colltune.report.SummaryText
@param colltune.report.RunPage page
!{var summary = page.summary();}
@template.layout(title = "colltune: Open MPI " + summary.openMpi(), body = @`
<p class="kicker">colltune run, Open MPI ${summary.openMpi()}, ${page.info().created()}</p>
<h1>${SummaryText.headline(summary)}</h1>
<div class="figures">
  <div><b>${Texts.factor(summary.speedup(), summary.speedupLow(), summary.speedupHigh())}</b>across the measured range</div>
  <div><b>${Texts.factor(summary.worst())}</b>at the worst point of any rule</div>
  <div><b>${summary.rules()}</b>${summary.rules() == 1 ? "rule" : "rules"}</div>
  <div class="${summary.verified() ? "good" : "bad"}"><b>${summary.verified() ? "Verified" : "Not verified"}</b>${summary.verified() ? "in fresh launches" : "fitted offline"}</div>
</div>
@for(var line : SummaryText.deploy(summary).entrySet())
<p class="hint">${line.getKey()}:</p>
<pre class="deploy">${line.getValue()}</pre>
@endfor
<ul>
  @for(String line : SummaryText.coverage(summary))
  <li>${line}</li>
  @endfor
  @for(String check : summary.checks())
  <li class="check">${check}</li>
  @endfor
  @if(!summary.verified())
  <li>Run <code>colltune check --live</code> on the cluster before you deploy.</li>
  @endif
  @for(String line : colltune.report.ApplicationText.lines(summary))
  <li>${line}</li>
  @endfor
  @for(var extra : summary.extras())
  <li>${SummaryText.extra(extra)}</li>
  @endfor
  @for(String note : summary.notes())
  <li>${note}</li>
  @endfor
</ul>
@for(var part : page.parts())
<details open="${part == page.parts().getFirst()}">
  <summary><h2>${part.collective()} <span>${Texts.factor(part.speedup())}</span></h2></summary>
  <p class="hint">Colour and the small number: the chosen algorithm. Large number: the default's time over that of the best safe algorithm.</p>
  <div class="scroll">
    <table class="map">
      <tr><th>bytes</th>@for(String column : part.columns())<th>${column}</th>@endfor</tr>
      @for(var row : part.rows())
      <tr><th>${row.label()}</th>@for(var cell : row.cells())<td class="a${cell.algorithm()}${cell.far() ? " far" : ""}" title="${cell.tip()}">${cell.text()}@if(cell.algorithm() > 0)<sub>${cell.algorithm()}</sub>@endif</td>@endfor</tr>
      @endfor
    </table>
  </div>
  <p class="legend">@for(var entry : part.legend().entrySet())<span class="a${entry.getKey()}">${entry.getKey()} ${entry.getValue()}</span>@endfor</p>
  <p class="hint">Whiskers span the middle half of the launches. Vertical lines are crossovers, shaded by their intervals. Dashed algorithms need a commutative operation.</p>
  <div class="grid">
    @for(var curve : part.curves())
    <section>
      @template.chart(chart = curve.chart())
      <table>
        <tr><th>sizes</th><th>Open MPI runs</th><th>now</th><th>speed-up</th></tr>
        @for(var range : curve.result().ranges())
        <tr>
          <td class="sizes">${SummaryText.sizes(range)}</td><td>${range.before()}</td>
          <td>@if(range.algorithm() == 0)kept@else<span class="key a${range.algorithm()}">${range.after()}</span>@endif</td>
          <td>${range.algorithm() == 0 ? "" : Texts.factor(range.speedup(), range.speedupLow(), range.speedupHigh())}</td>
        </tr>
        @endfor
      </table>
      @for(var crossing : curve.result().crossovers())
      <p class="hint">Crossover ${SummaryText.crossing(crossing)}</p>
      @endfor
    </section>
    @endfor
  </div>
</details>
@endfor
<h2>Rules</h2>
@for(var file : page.ruleFiles().entrySet())
<details><summary>${file.getKey()}</summary><pre>${file.getValue()}</pre></details>
@endfor
<h2>Environment</h2>
<table>
  @for(var fact : page.environment().entrySet())
  <tr><th>${fact.getKey()}</th><td class="value">${fact.getValue()}</td></tr>
  @endfor
</table>
`)
