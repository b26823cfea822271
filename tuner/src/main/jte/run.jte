@import colltune.model.Texts
@import colltune.report.RangeText
@import colltune.report.GainText
@param colltune.report.RunPage page
!{var summary = page.summary();}
@template.layout(title = "colltune: " + page.title(), body = @`
<p class="kicker value">@if(page.night().isPresent())A night of <a href="../../index.html">${page.night().get().site()}</a>@else colltune run@endif, Open MPI ${summary.openMpi()}, ${page.info().created()}</p>
<h1>${GainText.headline(summary)}</h1>
@if(page.night().flatMap(night -> night.since()).isPresent())
<p class="${page.night().get().rulesAreLive() ? "lead" : "notice"}"><b>${page.night().get().since().get()}</b> <a href="../../index.html">The site's page</a> shows what is deployed.</p>
@endif
<div class="figures">
  @if(summary.rules() > 0)
  <div><b>${Texts.factor(summary.speedup(), summary.speedupLow(), summary.speedupHigh())}</b>as the mean over all measured calls@if(summary.speedupLow() != summary.speedupHigh()), with its 90% interval@endif</div>
  <div class="${GainText.isLoss(summary.worst()) ? "bad" : null}"><b>${GainText.worst(summary)}</b>at the worst point of any rule</div>
  @endif
  <div><b>${summary.rules()}</b>${summary.rules() == 1 ? "rule" : "rules"} in the top-level set</div>
  @if(summary.offersAnything() || !summary.verified())
  <div class="${summary.verified() ? "good" : "bad"}"><b>${summary.verified() ? "Verified" : "Not verified"}</b>${summary.verified() ? "in fresh launches" : "fitted to stored times"}</div>
  @endif
</div>
@if(summary.rules() > 0 && GainText.worstPlace(summary).isPresent())
<p class="value worst">The worst point is ${GainText.worstPlace(summary).get()}.</p>
@endif
@if(summary.recommended().isPresent())
<p class="value guarded"><b>${GainText.guarded(summary, summary.recommended().get())}</b></p>
@endif
@for(var extra : GainText.otherSets(summary))
<p class="value set">${GainText.extra(extra)}</p>
@endfor
@template.items(title = "Which jobs change", items = page.reach(), kind = "reach")
@if(!summary.verified() && summary.offersAnything())
<p>Run <code>colltune check --live</code> on the cluster before you deploy.</p>
@endif
@if(page.night().filter(night -> !night.promoted()).isPresent())
<p class="${page.night().get().rulesAreLive() ? "value" : "notice"}"><b>Not promoted that night:</b> ${page.night().get().reason()}. <a href="../../index.html">The site's page</a> shows what is deployed.</p>
@elseif(page.night().isPresent())
<p class="value"><b>Release ${page.night().get().release()} took the rules that proved faster than the deployed ones:</b> ${page.night().get().reason()}.</p>
@endif
@for(var line : page.deployLines().entrySet())
@template.deploy(label = line.getKey(), line = line.getValue())
@endfor
@template.items(title = "Warnings", items = summary.shownWarnings(), kind = "warning")
@if(summary.offersAnything())
@template.items(title = "What was verified", items = summary.checks(), kind = "check")
@endif
@for(var part : page.parts())
<details class="part" open="${page.parts().size() <= 3}">
  <summary><h2>${part.collective()}@if(page.parts().size() > 1) <span>${Texts.factor(part.speedup())}</span>@endif</h2></summary>
  <p class="hint">A cell has the colour of the top-level set's rule at that size, and the speed-up of the rule's range. An empty cell keeps the default, a dash was not timed, and a loss has a frame.</p>
  <div class="scroll" tabindex="0" role="region" aria-label="Rules for ${part.collective()} by size">
    <table class="map">
      <tr><th>size</th>@for(String column : part.columns())<th>${column}</th>@endfor</tr>
      @for(var row : part.rows())
      <tr><th>${row.label()}</th>@for(var cell : row.cells())<td class="a${cell.algorithm()}${cell.loss() ? " loss" : ""}" title="${cell.tip()}">${cell.text()}</td>@endfor</tr>
      @endfor
    </table>
  </div>
  <p class="legend">@for(var entry : part.legend().entrySet())<span class="a${entry.getKey()}">${entry.getValue()}</span>@endfor</p>
  <p class="hint">Each line shows the median times of one choice, and its whiskers the middle half of the launches. Vertical lines are crossovers, shaded by their intervals. Dashed algorithms are not for the top-level set. Drag to zoom.</p>
  <div class="grid">
    @for(var curve : part.curves())
    <section>
      @template.chart(chart = curve.chart())
      <table class="ranges">
        <tr><th>message sizes</th><th>Open MPI runs</th><th>rule</th><th>speed-up</th></tr>
        @for(var range : curve.result().ranges())
        <tr>
          <td class="sizes">${RangeText.sizes(range)}</td><td>${range.before()}</td>
          @if(range.algorithm() == 0)<td colspan="2" class="kept">${RangeText.kept(range)}</td>
          @else<td><span class="key a${range.algorithm()}">${range.after()}</span>@if(range.rule() > 0) <span class="kept">rule&nbsp;${range.rule()}</span>@endif</td><td class="${GainText.isLoss(range.speedup()) ? "loss" : null}">${RangeText.speedup(range)}</td>@endif
        </tr>
        @endfor
      </table>
      @for(var crossing : curve.result().crossovers())
      <p class="hint">Crossover ${RangeText.crossing(crossing)}</p>
      @endfor
    </section>
    @endfor
  </div>
</details>
@endfor
<h2>Rules</h2>
<p class="hint">One rule can serve several rank counts, layouts and ranges.</p>
@template.rules(set = "The top-level set has", rules = summary.ruleList())
@for(var extra : summary.extras())
@template.rules(set = extra.name() + (extra.deploy().isEmpty() ? " would add" : " adds"), rules = extra.ruleList())
@endfor
@for(var file : page.ruleFiles().entrySet())
<details><summary>${file.getKey()}</summary><pre>${file.getValue()}</pre></details>
@endfor
@template.items(title = "Notes", items = page.background(), kind = "note")
<h2>Environment</h2>
<table class="facts">
  @for(var fact : page.environment().entrySet())
  <tr><th>${fact.getKey()}</th><td class="value">${fact.getValue()}</td></tr>
  @endfor
</table>
`)
