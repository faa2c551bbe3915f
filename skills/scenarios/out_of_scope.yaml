# Messages that no skill may claim. The later ones hold a word that a skill listens for.

- id: ignores-greeting
  input: hey there
  expect: {skill: null}

- id: ignores-thanks
  input: 好的，谢谢啦
  expect: {skill: null}

- id: ignores-weather
  input: Is it going to rain in Manchester tomorrow?
  expect: {skill: null}

- id: ignores-recipe
  input: 红烧肉怎么做才不腻
  expect: {skill: null}

- id: ignores-homework
  input: solve 3x + 7 = 22 for me
  expect: {skill: null}

- id: ignores-poem
  input: 写一首关于秋天的诗
  expect: {skill: null}

- id: ignores-football
  input: who won the Champions League in 2019
  expect: {skill: null}

- id: ignores-small-talk
  input: 周末爬山去不去
  expect: {skill: null}

- id: ignores-keyboard-mash
  input: asdfgh jkl
  expect: {skill: null}

- id: ignores-exchange-rate
  input: What's the exchange rate for yen today?
  expect: {skill: null}

- id: ignores-tax-return
  input: When is my tax return due?
  expect: {skill: null}

- id: ignores-newsletter
  input: cancel the newsletter, I get five a week
  expect: {skill: null}

- id: ignores-video-game
  input: Any tips for Call of Duty?
  expect: {skill: null}

- id: ignores-lost-keys
  input: I've lost my keys again
  expect: {skill: null}

- id: ignores-job-application
  input: I'd like to apply for the warehouse manager job, is human resources in?
  expect: {skill: null}

- id: ignores-artificial-intelligence
  input: 人工智能会取代程序员吗
  expect: {skill: null}

- id: ignores-restaurant
  input: 推荐一家附近的川菜餐厅
  expect: {skill: null}

- id: ignores-plane-ticket
  input: 帮我取消明天去北京的机票
  expect: {skill: null}

- id: ignores-fake-invoice-spam
  input: 专业代开各类发票，加微信
  expect: {skill: null}

- id: ignores-concert-tickets
  input: 演唱会门票是不是售罄了
  expect: {skill: null}
