<?xml version="1.0" encoding="UTF-8"?>
<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">
  <Metadata>
    <Creator>voorval (an invented page)</Creator>
    <Created>2027-01-02T00:00:00</Created>
    <LastChange>2027-01-02T00:00:00</LastChange>
  </Metadata>
  <Page imageFilename="sample_0003.jpg" imageWidth="2200" imageHeight="3000">
    <ReadingOrder>
      <OrderedGroup id="order">
        <RegionRefIndexed index="0" regionRef="r1"/>
        <RegionRefIndexed index="1" regionRef="r3"/>
        <RegionRefIndexed index="2" regionRef="r2"/>
        <RegionRefIndexed index="3" regionRef="r4"/>
      </OrderedGroup>
    </ReadingOrder>
    <TextRegion id="r1" custom="structure {type:page-number;}">
      <Coords points="1800,80 2100,80 2100,150 1800,150"/>
      <TextLine id="r1l1">
        <Coords points="1800,80 1825,80 1825,140 1800,140"/>
        <TextEquiv><Unicode>3</Unicode></TextEquiv>
      </TextLine>
    </TextRegion>
    <TextRegion id="r2" custom="structure {type:paragraph;}">
      <Coords points="500,300 2000,300 2000,510 500,510"/>
      <TextLine id="r2l1">
        <Coords points="500,300 1975,300 1975,360 500,360"/>
        <TextEquiv><Unicode>Op het eijlant is een opstant uijtgebroken, waerom den raet</Unicode></TextEquiv>
      </TextLine>
      <TextLine id="r2l2">
        <Coords points="500,370 2125,370 2125,430 500,430"/>
        <TextEquiv><Unicode>twee vaertuijgen derwaerts heeft gesonden, die den 20 sijn aenge„</Unicode></TextEquiv>
      </TextLine>
      <TextLine id="r2l3">
        <Coords points="500,440 1825,440 1825,500 500,500"/>
        <TextEquiv><Unicode>„comen. De hooftluijden sijn gevangen ende naer Banda</Unicode></TextEquiv>
      </TextLine>
    </TextRegion>
    <TextRegion id="r3" custom="structure {type:marginalia;}">
      <Coords points="100,300 400,300 400,370 100,370"/>
      <TextLine id="r3l1">
        <Coords points="100,300 325,300 325,360 100,360"/>
        <TextEquiv><Unicode>Muijterij</Unicode></TextEquiv>
      </TextLine>
    </TextRegion>
    <TextRegion id="r4" custom="structure {type:catch-word;}">
      <Coords points="1700,2700 2000,2700 2000,2770 1700,2770"/>
      <TextLine id="r4l1">
        <Coords points="1700,2700 1900,2700 1900,2760 1700,2760"/>
        <TextEquiv><Unicode>vervoert</Unicode></TextEquiv>
      </TextLine>
    </TextRegion>
  </Page>
</PcGts>
